/** Writes a new project: one of the `hello` examples for `init`, and the same surroundings for `import`. */
import { lstatSync, statSync } from "node:fs";
import { cp, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { packageFile } from "../base/package-file";
import { runProcess } from "../base/processes";
import { messageOf, UserError } from "../base/user-error";
import type { FrameworkName } from "../contracts/frameworks";
import { PROJECT_FOLDER } from "../contracts/project-folder";
import { kebabCase } from "../fission/names";
import { type Language, LANGUAGES } from "./languages";
import { type Packages, packagesOnFork, textOnFork } from "./on-fork";

const STARTER_FILES = ["README.md", "main.test.ts", "main.ts"];
const IGNORED = ["node_modules/", "cdktf.out/", `${PROJECT_FOLDER}/`, "*.tfstate", "*.tfstate.*", "__pycache__/"];

interface Manifest extends Packages {
  readonly name: string;
  readonly version: string;
  readonly files: readonly string[];
}

async function readManifest(folder: string): Promise<Manifest> {
  return JSON.parse(await readFile(packageFile(`${folder}/package.json`), "utf8")) as Manifest;
}

export interface ProjectFile {
  readonly content: string | Buffer;
  readonly isExecutable?: boolean;
}

/** By their paths in the project. */
export type ProjectFiles = ReadonlyMap<string, ProjectFile>;

export interface ProjectOptions {
  readonly language?: Language;
  readonly framework?: FrameworkName;
}

const starterFile = async (example: string, name: string): Promise<[string, ProjectFile]> => [
  name,
  { content: await readFile(packageFile(`${example}/${name}`)) },
];

export function projectName(directory: string): string {
  return kebabCase(path.basename(path.resolve(directory))) || "functions";
}

export async function writeStarter(directory: string, options: Required<ProjectOptions>): Promise<string[]> {
  const { example, sources } = LANGUAGES[options.language];
  const files = await Promise.all([...STARTER_FILES, ...sources].map((name) => starterFile(example, name)));
  return writeProject(directory, new Map(files), options);
}

/** Adds what every project has to `own`. Returns the files that it wrote, and writes none if any of them exists. */
export async function writeProject(
  directory: string,
  own: ProjectFiles,
  { language = "python", framework = "cdktf" }: ProjectOptions = {},
): Promise<string[]> {
  const { example } = LANGUAGES[language];
  const library = await readManifest(".");
  const tarball = `vendor/${library.name}-${library.version}.tgz`;
  const base = await readManifest(example);
  const name = projectName(directory);
  const manifest = { ...base, name, dependencies: { ...base.dependencies, [library.name]: `file:${tarball}` } };
  const settings = JSON.parse(await readFile(packageFile(`${example}/cdktf.json`), "utf8")) as object;
  const json = (value: object): ProjectFile => ({ content: `${JSON.stringify(value, null, 2)}\n` });
  const files = new Map([
    ...own,
    await starterFile(example, "tsconfig.json"),
    ["cdktf.json", json({ ...settings, projectId: name })],
    ["package.json", json(framework === "cdktn" ? { ...manifest, ...packagesOnFork(manifest) } : manifest)],
    [".gitignore", { content: `${IGNORED.join("\n")}\n` }],
  ]);
  if (framework === "cdktn") {
    for (const file of STARTER_FILES) {
      const content = files.get(file)?.content;
      if (content) files.set(file, { content: textOnFork(content.toString()) });
    }
  }
  checkFree(directory, [...files.keys(), tarball]);

  files.set(tarball, { content: await packLibrary(library) });
  try {
    for (const [file, { content, isExecutable }] of files) {
      await mkdir(path.dirname(path.join(directory, file)), { recursive: true });
      await writeFile(path.join(directory, file), content, { flag: "wx", mode: isExecutable ? 0o777 : 0o666 });
    }
  } catch (error) {
    throw new UserError(`Cannot write to ${directory}: ${messageOf(error)}. Choose another folder.`);
  }
  return [...files.keys()];
}

function checkFree(directory: string, names: readonly string[]): void {
  for (const folder of new Set(names.map((name) => path.join(directory, path.dirname(name))))) {
    if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) {
      throw new UserError(`${folder} is a file, and the project needs a folder there. Choose another folder.`);
    }
  }
  const taken = names.filter((name) => lstatSync(path.join(directory, name), { throwIfNoEntry: false }));
  if (taken.length > 0) {
    throw new UserError(
      `${directory} already has ${taken.slice(0, 10).join(", ")}, and this command overwrites nothing. Choose another folder.`,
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
    await rm(staging, { recursive: true, force: true });
  }
}
