/** The language runtimes that the local cluster can stand in for. */
import { readFile } from "node:fs/promises";
import path from "node:path";
import { CONSTRAINTS, ORDER_FILE } from "../../archive/python/plan";
import { sha256Hex } from "../../base/bytes";
import type { Log } from "../../base/log";
import { packageFile } from "../../base/package-file";
import { runProcess } from "../../base/processes";
import type { Spec } from "../../fission/kinds";
import { cachedFolder } from "../conda";
import { ensureTool } from "../tools";

export interface HostRuntime {
  readonly language: "python" | "node" | "go";
  /** Whether one process serves one request at a time. */
  isSerial(variables: Readonly<Record<string, string>>): boolean;
  /** The files that decide what a build installs. Absent if every edit needs a build. */
  readonly dependencyFiles?: readonly string[];
  /** The command that starts a generic host. */
  hostCommand(log: Log): Promise<[string, ...string[]]>;
}

/** For what Fission would run, and the local cluster only stores. */
export class CannotRun extends Error {}

const HOSTS = "src/local/hosts";

function python(framework: "flask" | "fastapi"): HostRuntime {
  const server = `${HOSTS}/python/server.py`;
  return {
    language: "python",
    isSerial: ({ WSGI_FRAMEWORK }) => framework === "flask" && WSGI_FRAMEWORK !== "GEVENT",
    dependencyFiles: ["requirements.txt", CONSTRAINTS, ORDER_FILE],
    hostCommand: async (log) => [await ensureTool("python3", log), "-suB", packageFile(server), framework],
  };
}

const NODE: HostRuntime = {
  language: "node",
  isSerial: () => false,
  dependencyFiles: ["package.json", "package-lock.json", ".npmrc"],
  // The build bundles it, so that it starts sooner.
  hostCommand: () => Promise.resolve([process.execPath, packageFile("dist/node-host.js")]),
};

const GO: HostRuntime = { language: "go", isSerial: () => false, hostCommand: async (log) => [await buildGoHost(log)] };

const BY_IMAGE_NAME: Readonly<Record<string, HostRuntime>> = {
  python: python("flask"),
  "python-fastapi": python("fastapi"),
  node: NODE,
  go: GO,
};

/** The runtime that a runtime or builder image stands for, whatever its registry and tag. */
export function findHostRuntime(image: string): HostRuntime | undefined {
  const name = /^([a-z-]+?)-(env|builder)\b/.exec(image.split("/").at(-1)!)?.[1] ?? "";
  return Object.hasOwn(BY_IMAGE_NAME, name) ? BY_IMAGE_NAME[name] : undefined;
}

export function requireHostRuntime(image: string): HostRuntime {
  const runtime = findHostRuntime(image);
  if (runtime) return runtime;
  throw new CannotRun(
    `The local cluster cannot run the image ${image}. It stands in for Fission's ${Object.keys(BY_IMAGE_NAME).join(", ")} images only.`,
  );
}

/** The arguments of a container that needs nothing from its image but Node: one whose command is `node -e`. */
export function inlineScriptOf({ podspec }: Spec<"Function">): string[] | undefined {
  const { command = [], args = [] } = podspec?.containers[0] ?? {};
  const [program, ...rest] = [...command, ...args];
  return program === "node" && rest[0] === "-e" ? rest : undefined;
}

export function containerCommand(spec: Spec<"Function">): [string, ...string[]] {
  const script = inlineScriptOf(spec);
  if (!script) throw new CannotRun("The local cluster stores container functions but cannot run them.");
  return [process.execPath, "--require", packageFile(`dist/${HOSTS}/container-preload.js`), ...script];
}

/** The user's environment, for its registry and proxy settings, with the language's tools and `build` on PATH. */
export async function builderEnvironment({ language }: HostRuntime, log: Log): Promise<NodeJS.ProcessEnv> {
  const tool = language === "node" ? process.execPath : await ensureTool(language === "go" ? "go" : "python3", log);
  const folders = [packageFile(`${HOSTS}/builders/${language}`), path.dirname(tool), process.env.PATH];
  // `npm run` exports the settings of the project that it runs in.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_)/.test(name) || /_CERTS$/.test(name));
  // A plugin loads only into a host from the same toolchain, built with the same flags.
  const go = { GOTOOLCHAIN: "local", GOFLAGS: "-buildvcs=false", GOWORK: "off", CGO_ENABLED: "1" };
  // Go from conda-forge would look for a compiler of its own.
  return { CC: "cc", ...Object.fromEntries(inherited), ...go, PATH: folders.join(path.delimiter) };
}

async function buildGoHost(log: Log): Promise<string> {
  const env = await builderEnvironment(GO, log);
  const source = packageFile(`${HOSTS}/go/host.go`);
  const { output: toolchain } = await runProcess("go", ["env", "GOVERSION", "GOROOT"], { env });
  const identity = sha256Hex(toolchain + (await readFile(source, "utf8"))).slice(0, 8);
  const folder = await cachedFolder(`go-host-${identity}`, async (target) => {
    log("Compiling the Go host (first use only)");
    const { code, output } = await runProcess("go", ["build", "-o", path.join(target, "host"), source], { env });
    if (code !== 0) throw new Error(`The Go host did not compile. Go plugins need a C compiler on PATH.\n${output}`);
  });
  return path.join(folder, "host");
}
