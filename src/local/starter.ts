/** Writes `examples/hello` as a project of its own. */
import { lstatSync, statSync } from "node:fs";
import { cp, mkdir, mkdtemp, readdir, readFile, writeFile } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { kebabCase } from "../fission/names";
import { packageFile } from "../package-file";
import { messageOf, UserError } from "../user-error";
import { remove } from "./folder";
import { runProcess } from "./processes";
import { PROJECT_FOLDER } from "./project-folder";

const STARTER = "examples/hello";
const STARTER_FILES = ["README.md", "cdktf.json", "main.test.ts", "main.ts", "src/main.py", "tsconfig.json"];
const IGNORED = ["node_modules/", "cdktf.out/", `${PROJECT_FOLDER}/`, "*.tfstate", "*.tfstate.*", "__pycache__/"];

interface Manifest {
  readonly name: string;
  readonly version: string;
  readonly files: readonly string[];
  readonly dependencies: Readonly<Record<string, string>>;
}

async function readManifest(folder: string): Promise<Manifest> {
  return JSON.parse(await readFile(packageFile(`${folder}/package.json`), "utf8")) as Manifest;
}

/** Returns the files that it wrote. It writes none if any of them exists. */
export async function writeStarter(directory: string): Promise<string[]> {
  const library = await readManifest(".");
  const tarball = `vendor/${library.name}-${library.version}.tgz`;
  const names = [...STARTER_FILES, "package.json", ".gitignore", tarball];
  checkFree(directory, names);

  const example = await readManifest(STARTER);
  const manifest = {
    ...example,
    name: kebabCase(path.basename(path.resolve(directory))) || example.name,
    dependencies: { ...example.dependencies, [library.name]: `file:${tarball}` },
  };
  const files = new Map<string, string | Buffer>([
    ["package.json", `${JSON.stringify(manifest, null, 2)}\n`],
    [".gitignore", `${IGNORED.join("\n")}\n`],
    [tarball, await packLibrary(library)],
  ]);
  for (const name of STARTER_FILES) files.set(name, await readFile(packageFile(`${STARTER}/${name}`)));
  try {
    for (const [name, content] of files) {
      await mkdir(path.dirname(path.join(directory, name)), { recursive: true });
      await writeFile(path.join(directory, name), content, { flag: "wx" });
    }
  } catch (error) {
    throw new UserError(`Cannot write to ${directory}: ${messageOf(error)}. Choose another folder.`);
  }
  return names;
}

function checkFree(directory: string, names: readonly string[]): void {
  for (const folder of new Set(names.map((name) => path.join(directory, path.dirname(name))))) {
    if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) {
      throw new UserError(`${folder} is a file, and init needs a folder there. Choose another folder.`);
    }
  }
  const taken = names.filter((name) => lstatSync(path.join(directory, name), { throwIfNoEntry: false }));
  if (taken.length > 0) {
    throw new UserError(
      `${directory} already has ${taken.join(", ")}, and init overwrites nothing. Choose another folder.`,
    );
  }
}

/** This very copy of the library, which may be on no registry. */
async function packLibrary(library: Manifest): Promise<Buffer> {
  const staging = await mkdtemp(path.join(os.tmpdir(), "cdktf-fission-pack-"));
  try {
    const shipped = ["README.md", "LICENSE", ...library.files.map((entry) => entry.split("/")[0])];
    for (const entry of (await readdir(packageFile("."))).filter((name) => shipped.includes(name))) {
      const filter = (file: string): boolean => path.basename(file) !== "node_modules";
      await cp(packageFile(entry), path.join(staging, entry), { recursive: true, filter });
    }
    // Without scripts: npm runs `prepare` on every pack, and an installed copy has nothing to build with.
    await writeFile(path.join(staging, "package.json"), JSON.stringify({ ...library, scripts: undefined }, null, 2));
    const { code, output } = await runProcess("npm", ["pack", "--loglevel=error", "--no-update-notifier"], {
      cwd: staging,
    });
    if (code !== 0) throw new UserError(`npm could not pack the library: ${output}`);
    return await readFile(path.join(staging, `${library.name}-${library.version}.tgz`));
  } finally {
    await remove(staging);
  }
}
