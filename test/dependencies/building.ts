/** Takes code the way to a pod, without a cluster: the synth's reading, and then the builder's command. */
import path from "node:path";
import { vi } from "vitest";
import type { Code, Runtime } from "../../constructs";
import { contentOf } from "../../src/archive/files";
import type { Reader } from "../../src/archive/reader";
import { silent } from "../../src/base/log";
import { builderEnvironment, requireHostRuntime } from "../../src/local/hosts/runtimes";
import { read, readerOf } from "../support/code";
import { folder, type Tree, writeTree } from "../support/files";
import { start, succeed } from "../support/terraform";

/** Returns what it prints. */
export async function run([command, ...args]: string[], cwd: string, env: NodeJS.ProcessEnv): Promise<string> {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(npm_|PIP_FIND|VIRTUAL_ENV|CONDA_)/.test(name));
  return (await succeed(start(command, args, cwd, { ...Object.fromEntries(inherited), ...env }).done)).output;
}

export const lastLineOf = (output: string): any => JSON.parse(output.trim().split("\n").at(-1)!);

/** The synth sees `env`, and has a cache of its own. */
export function readWith(env: Record<string, string>, code: Code, reader: Reader): ReturnType<typeof read> {
  for (const [name, value] of Object.entries({ CDKTF_FISSION_CACHE: folder(), ...env })) vi.stubEnv(name, value);
  try {
    return read(code, reader);
  } finally {
    vi.unstubAllEnvs();
  }
}

/** The folder, or Go's plugin, that a pod gets. */
export async function built(
  code: ReturnType<typeof read>,
  runtime: Runtime,
  env: Record<string, string>,
): Promise<string> {
  const [SRC_PKG, DEPLOY_PKG] = ["source", "deploy"].map((name) => path.join(folder(), name));
  writeTree(SRC_PKG, Object.fromEntries(code.files.map((file) => [file.path, contentOf(file)])));
  if (!code.needsBuild) return SRC_PKG;
  const builder = await builderEnvironment(requireHostRuntime(runtime.builderImage!), silent);
  const variables = { ...builder, ...runtime.conventions?.builderEnv, ...env, SRC_PKG, DEPLOY_PKG };
  await run((code.buildCommand ?? "build").split(" "), SRC_PKG, { ...variables, PIP_FIND_LINKS: "" });
  return DEPLOY_PKG;
}

export const onThisMachine = (runtime: Runtime): Reader => ({
  ...readerOf(runtime),
  destination: { isThisMachine: true, pythonVersion: "3.13" },
});

/** A repository whose branch `main` can move on. */
export async function repository(tree: Tree): Promise<{ url: string; commit(tree: Tree): Promise<void> }> {
  const directory = path.join(folder({}, "fission-git-"), "repository");
  const git = (...args: string[]) =>
    run(["git", "-c", "user.name=t", "-c", "user.email=t@example.com", ...args], directory, {});
  const commit = async (files: Tree): Promise<void> => {
    writeTree(directory, files);
    for (const args of [
      ["init", "--initial-branch=main"],
      ["add", "."],
      ["commit", "--message=m"],
    ])
      await git(...args);
  };
  await commit(tree);
  return { url: `file://${directory}`, commit };
}
