/** Fission's builder reads only a requirements.txt. This makes one from a pyproject.toml, and brings local code along. */
import fs from "node:fs";
import path from "node:path";
import { UserError } from "../../base/user-error";
import { ADAPTER_FOLDER } from "../../fission/code/adapted-entrypoints";
import { placed } from "../additions";
import type { Plan, Subject } from "../dependency-plan";
import { type ArchiveFile, textFile } from "../files";
import { type Reading, some } from "../reading";
import { lockedVersions } from "./lock";
import { PythonProject } from "./project";
import { formatRequirement, noteUnmet, type Requirement } from "./requirement";

export const CONSTRAINTS = `${ADAPTER_FOLDER}/constraints.txt`;
const NOT_SHIPPED = /^(tests?|docs?|setup\.py|conftest\.py|noxfile\.py|__pycache__|\..*|.*\.egg-info)$/;

const topOf = (file: string): string => file.split("/")[0]!;
const moduleOf = (distribution: string): string => distribution.replaceAll("-", "_");

/** The folders and files that installing `project` would make importable. */
function modulesOf({ directory, name, file }: PythonProject): string[] {
  const entriesOf = (folder: string): string[] =>
    fs
      .readdirSync(folder)
      .filter((entry) => !NOT_SHIPPED.test(entry))
      .map((entry) => path.join(folder, entry));
  const source = path.join(directory, "src");
  const named = [moduleOf(name), `${moduleOf(name)}.py`]
    .map((each) => path.join(directory, each))
    .filter(fs.existsSync);
  const packages = entriesOf(directory).filter(
    (entry) => entry.endsWith(".py") || fs.existsSync(path.join(entry, "__init__.py")),
  );
  const modules = [fs.existsSync(source) ? entriesOf(source) : [], named, packages].find((each) => each.length > 0);
  if (modules) return modules;
  throw new UserError(`${file} has no module beside it or under src. Put its code in the package with add.`);
}

interface Needs {
  readonly requirements: readonly Requirement[];
  readonly borrowed: readonly ArchiveFile[];
  readonly wheels: readonly ArchiveFile[];
}

/** What `project` and the local projects that it depends on need from elsewhere, and their own code. */
function gather(project: PythonProject, present: ReadonlySet<string>, reading: Reading): Needs {
  const [requirements, borrowed, wheels]: [Requirement[], ArchiveFile[], ArchiveFile[]] = [[], [], []];
  const seen = new Set([project.name]);
  const visit = (from: PythonProject, extras: readonly string[]): void => {
    for (const requirement of from.requirements(extras)) {
      const { name, diskPath } = requirement;
      const key = [name, ...requirement.extras].join();
      if (!diskPath) requirements.push(requirement);
      if (!diskPath || seen.has(key)) continue;
      seen.add(key);
      reading.watch(diskPath);
      if (fs.statSync(diskPath, { throwIfNoEntry: false })?.isFile()) {
        wheels.push(...placed(diskPath, `${ADAPTER_FOLDER}/`));
        continue;
      }
      const local = new PythonProject(path.join(diskPath, "pyproject.toml"), reading);
      const absent = modulesOf(local).filter((module) => !present.has(path.basename(module)));
      borrowed.push(...absent.flatMap((module) => placed(module, path.basename(module))));
      visit(local, requirement.extras);
    }
  };
  visit(project, []);
  return { requirements, borrowed, wheels };
}

function plan({ content, conventions, reader, paths }: Subject, reading: Reading): Plan {
  const manifest = content.files.find((file) => file.path === "pyproject.toml");
  if (!manifest || !("diskPath" in manifest)) return {};
  const project = new PythonProject(manifest.diskPath, reading);
  const present = new Set(paths.map(topOf));
  // With a `src` folder, a project's modules are importable only once it is installed.
  const lifted = content.files
    .filter((file) => file.path.startsWith("src/") && !paths.includes("src/__init__.py"))
    .map((file) => ({ ...file, path: file.path.slice("src/".length) }))
    .filter((file) => !present.has(topOf(file.path)) && !NOT_SHIPPED.test(topOf(file.path)));
  lifted.forEach((file) => present.add(topOf(file.path)));

  const { requirements, borrowed, wheels } = gather(project, present, reading);
  const names = requirements.map(({ name }) => name);
  const locked = lockedVersions(project, names, reading) ?? [];
  if (reader.isStock)
    noteUnmet([...requirements, ...locked.filter(({ name }) => names.includes(name))], conventions, reading);

  const isVendored = (name: string): boolean =>
    [...present].some(
      (top) =>
        [moduleOf(name), `${moduleOf(name)}.py`].includes(top) || top.toLowerCase().startsWith(`${moduleOf(name)}-`),
    );
  const isInImage = ({ name, extras }: Requirement): boolean =>
    extras.length === 0 &&
    (Object.hasOwn(conventions.imageVersions ?? {}, name) || !!conventions.imageModules?.includes(moduleOf(name)));
  const lacking = [
    ...requirements.filter((each) => !isInImage(each) && !isVendored(each.name)).map(({ name }) => name),
    ...wheels.map((file) => path.basename(file.path)),
  ];
  const installs = reader.build ?? (lacking.length > 0 && reader.isStock && reader.offersBuilder);
  if (!installs) {
    if (lacking.length > 0 && reader.build === undefined) {
      reading.notify(
        "not-installed",
        `pyproject.toml lists ${some(lacking)}. Set build: true if the Environment's builder is to install that, or build: false if the image has it.`,
      );
    }
    return { borrowed, generated: lifted };
  }

  if (project.indexes.length > 0) {
    const hosts = project.indexes.map((url) => URL.parse(url)?.host ?? "a folder");
    reading.notify(
      "not-installed",
      `pip does not read the indexes of pyproject.toml (${some(hosts)}). Set PIP_EXTRA_INDEX_URL in the Environment's builderEnv.`,
    );
  }
  const listOf = (lines: readonly string[]): string =>
    [...new Set(lines)]
      .sort()
      .map((line) => `${line}\n`)
      .join("");
  const lines = [
    `-c ${CONSTRAINTS}`,
    ...requirements.map(formatRequirement),
    ...wheels.map((file) => `./${file.path}`),
  ];
  const lists = [
    textFile("requirements.txt", listOf(lines)),
    textFile(CONSTRAINTS, listOf(locked.map(formatRequirement))),
  ];
  return { installs, borrowed, generated: [...lifted, ...wheels, ...lists] };
}

/** The code may run well without what it lists, so nothing here stops the synth. */
export function planPyproject(subject: Subject, reading: Reading): Plan {
  try {
    return plan(subject, reading);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    reading.notify("not-installed", `Nothing is installed from pyproject.toml: ${error.message}`);
    return {};
  }
}
