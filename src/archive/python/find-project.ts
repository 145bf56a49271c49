/** Which pyproject.toml or Pipfile says what a directory's code needs. */
import fs from "node:fs";
import path from "node:path";
import { isStandardModule } from "../../fission/code/python-modules";
import type { Subject } from "../dependency-plan";
import { contentOf } from "../files";
import { type Reading, some } from "../reading";
import { ancestorsOf, pathFrom } from "../text";
import type { Declaration } from "./declaration";
import { topOf } from "./local-projects";
import { PIPFILE, readPipfile } from "./pipfile";
import { PYPROJECT, Pyproject } from "./pyproject";

const IMPORT = /^[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+([\w., \t]+)(?=[;#\r\n]|$))/gm;

const TEST_FILE = /(^|\/)(tests?\/|test_|conftest\.py)|_test\.py$/;

export interface FoundProject {
  readonly project: Declaration;
  /** The file is not in the package. */
  readonly isAbove: boolean;
}

/** The modules that the code imports, and that neither it nor the image has. */
function foreignImports({ content, paths, conventions }: Subject): string[] {
  const own = new Set(paths.map((file) => topOf(file).replace(/\.py$/, "")));
  const imported = content.files
    .filter((file) => file.path.endsWith(".py") && !TEST_FILE.test(file.path))
    .flatMap((file) => [...contentOf(file).toString().matchAll(IMPORT)])
    .flatMap(([, from, list = ""]) => from ?? list.split(",").map((each) => /\w*/.exec(each.trim())![0]));
  return [...new Set(imported)].filter(
    (name) => name && !own.has(name) && !isStandardModule(name) && !conventions.imageModules?.includes(name),
  );
}

function projectAmong(
  pyproject: string | undefined,
  pipfile: string | undefined,
  reading: Reading,
): Declaration | undefined {
  const standard = pyproject === undefined ? undefined : Pyproject.read(pyproject, reading);
  const { project, tool } = standard?.data ?? {};
  const isWhole = standard?.hasDynamicDependencies || project?.dependencies?.length || tool?.poetry?.dependencies;
  return (!isWhole && pipfile !== undefined && readPipfile(pipfile, reading)) || standard;
}

/** One above the code counts only if the code needs something, since it may be there for other programs. */
function findAbove(subject: Subject, directory: string, reading: Reading): Declaration | undefined {
  const folders = ancestorsOf(directory);
  const top = folders.findIndex((folder) => fs.existsSync(path.join(folder, ".git")));
  let foreign: string[] | undefined;
  for (const folder of top < 0 ? folders : folders.slice(0, top + 1)) {
    const [pyproject, pipfile, list] = [PYPROJECT, PIPFILE, "requirements.txt"]
      .map((name) => path.join(folder, name))
      .map((file) => (fs.existsSync(file) ? file : undefined));
    if (!pyproject && !pipfile && !list) continue;
    if ((foreign ??= foreignImports(subject)).length === 0) return undefined;
    const found = projectAmong(pyproject, pipfile, reading);
    if (found && (!(found instanceof Pyproject) || found.isProject)) return found;
    if (!list) continue;
    const add = JSON.stringify({ "requirements.txt": pathFrom(reading.base, list) });
    reading.notify("not-installed", `The code imports ${some(foreign)}, which nothing installs. Set add: ${add}.`);
    return undefined;
  }
  return undefined;
}

export function findProject(subject: Subject, reading: Reading): FoundProject | undefined {
  const { source, content, reader } = subject;
  const [pyproject, pipfile] = [PYPROJECT, PIPFILE].map((name) => {
    const file = content.files.find((each) => each.path === name);
    return file && "diskPath" in file ? file.diskPath : undefined;
  });
  const own = projectAmong(pyproject, pipfile, reading);
  if (own) return { project: own, isAbove: false };
  if (source.kind !== "directory" || reader.build === false) return undefined;
  const project = findAbove(subject, fs.realpathSync(path.resolve(reading.base, source.path)), reading);
  return project && { project, isAbove: true };
}
