/** The package managers that the tests compare the library with, and some real wheels for the tests' own index. */
import fs from "node:fs";
import path from "node:path";
import { sha256Hex } from "../../src/base/bytes";
import { silent } from "../../src/base/log";
import { packageFile } from "../../src/base/package-file";
import { cachedFolder, condaPrefix } from "../../src/local/conda";
import { ensureTool } from "../../src/local/tools";
import { start, succeed } from "./terraform";

/** Build backends, then frameworks in other releases than the images have, and a compiled library. */
const WHEELS = [
  ...["hatchling", "editables", "setuptools", "flit-core", "pdm-backend", "poetry-core"],
  ...["flask==3.0.3", "fastapi==0.115.12", "django==5.2.7", "ujson==5.10.0"],
];

export const NODE_TOOLS = {
  npm: ["npm"],
  pnpm: [process.execPath, packageFile("node_modules/pnpm/bin/pnpm.cjs")],
  "yarn 1": [process.execPath, packageFile("node_modules/yarn/bin/yarn.js")],
  "yarn 4": [process.execPath, packageFile("node_modules/@yarnpkg/cli-dist/bin/yarn.js")],
};

async function pip(...args: string[]): Promise<void> {
  await succeed(start(await ensureTool("python3"), ["-m", "pip", "--quiet", ...args], ".", process.env).done);
}

/** The folder that has `uv`. */
export async function uvFolder(): Promise<string> {
  return path.join(await condaPrefix(["uv=0.12.21"], silent), "bin");
}

/** The command that runs one. conda-forge's Pipenv is years old. */
export async function pythonTool(name: "poetry" | "pipenv"): Promise<string[]> {
  const release = { poetry: "poetry==2.5.1", pipenv: "pipenv==2026.14.2" }[name];
  const python = await ensureTool("python3");
  const folder = await cachedFolder(release.replace("==", "-"), async (target) => {
    await succeed(start(python, ["-m", "venv", "--without-pip", target], ".", process.env).done);
    await pip("--python", path.join(target, "bin/python"), "install", release);
  });
  return [path.join(folder, "bin/python"), "-m", name];
}

export async function realWheels(): Promise<string[]> {
  const folder = await cachedFolder(`wheels-${sha256Hex(WHEELS.join()).slice(0, 8)}`, (target) =>
    pip("download", "--only-binary=:all:", "--dest", target, ...WHEELS),
  );
  return fs
    .readdirSync(folder)
    .filter((name) => name.endsWith(".whl"))
    .map((name) => path.join(folder, name));
}
