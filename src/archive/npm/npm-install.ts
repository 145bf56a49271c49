/** `installAtSynth` for Node. No script runs, since it would build or fetch for this machine. */
import fs from "node:fs";
import path from "node:path";
import { UserError } from "../../base/user-error";
import type { ArchiveFile } from "../files";
import { type Destination, type Installed, installOnce, need } from "../installed";
import { runProgram } from "../programs";
import { readManifest } from "./manifest";

const BUILDS_ADDON = /node-gyp|prebuild|pre-gyp|cmake-js/;
const NAMES_PLATFORM = /\b(linux(musl)?|darwin|win32|windows)\b/;

interface Target {
  readonly cpu: string;
  readonly libc: string;
}

function packagesIn(folder: string): string[] {
  const modules = path.join(folder, "node_modules");
  const namesIn = (each: string): string[] => (fs.existsSync(each) ? fs.readdirSync(each) : []);
  return namesIn(modules)
    .filter((name) => !name.startsWith("."))
    .flatMap((name) =>
      name.startsWith("@") ? namesIn(path.join(modules, name)).map((each) => `${name}/${each}`) : name,
    )
    .flatMap((name) => [path.join(modules, name), ...packagesIn(path.join(modules, name))]);
}

function checkBuiltFor({ cpu, libc }: Target, root: string): void {
  const folders = packagesIn(root);
  const manifests = folders.map((folder) => readManifest(path.join(folder, "package.json")));
  const suitable = new Set(manifests.filter((each) => each.libc?.includes(libc) ?? true).map(({ name }) => name));
  const required = new Set(
    [readManifest(path.join(root, "package.json")), ...manifests].flatMap(({ dependencies = {} }) =>
      Object.keys(dependencies),
    ),
  );
  for (const [index, { name = "", version, scripts = {}, optionalDependencies = {} }] of manifests.entries()) {
    const folder = folders[index]!;
    const variants = Object.keys(optionalDependencies).filter((each) => NAMES_PLATFORM.test(each));
    const isCompiled =
      variants.length > 1 ||
      fs.existsSync(path.join(folder, "binding.gyp")) ||
      BUILDS_ADDON.test(scripts.install ?? "");
    if (!isCompiled || !required.has(name) || variants.some((each) => suitable.has(each))) continue;
    const isPrebuilt = (file: string): boolean =>
      new RegExp(`linux(musl)?[-_]${cpu}.*\\.node$`).test(file) &&
      (/musl/.test(file) ? libc === "musl" : !/glibc|gnu/.test(file) || libc !== "musl");
    if (fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).some(isPrebuilt)) continue;
    throw new UserError(
      `${name} ${version} has no build for linux-${cpu} with ${libc} that comes with it. Choose a version that has, or remove installAtSynth so that the builder runs its script.`,
    );
  }
}

/** `inputs` hold a package.json. `settingsFile` is the project's .npmrc, for its registries and credentials. */
export function installWithNpm(
  inputs: readonly ArchiveFile[],
  destination: Destination,
  settingsFile?: string,
): Installed {
  const target = destination.isThisMachine
    ? undefined
    : { cpu: destination.architecture === "arm64" ? "arm64" : "x64", libc: need(destination, "libc", "glibc") };
  return installOnce({ inputs, settings: target ?? [process.platform, process.arch] }, (cwd, output) => {
    if (settingsFile && !fs.existsSync(path.join(cwd, ".npmrc")))
      fs.copyFileSync(settingsFile, path.join(cwd, ".npmrc"));
    const flags = ["--omit=dev", "--include=optional", "--install-links", "--no-bin-links", "--no-audit", "--no-fund"];
    const forTarget = target ? ["--ignore-scripts", "--os=linux", `--cpu=${target.cpu}`, `--libc=${target.libc}`] : [];
    // `npm run` exports the settings of the project that it runs in.
    const env = {
      npm_config_local_prefix: undefined,
      npm_config_workspace: undefined,
      npm_config_update_notifier: "false",
    };
    runProgram("npm", ["install", "--prefix", cwd, ...flags, ...forTarget], {
      purpose: "install the dependencies",
      cwd,
      env,
    });
    if (target) checkBuiltFor(target, cwd);
    if (packagesIn(cwd).length === 0) return;
    // It names the registry that this machine used.
    fs.rmSync(path.join(cwd, "node_modules", ".package-lock.json"), { force: true });
    fs.renameSync(path.join(cwd, "node_modules"), path.join(output, "node_modules"));
  });
}
