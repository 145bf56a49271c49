/** Where installing a project would put its files. Each build backend has its own way to say so. */
import fs from "node:fs";
import path, { posix } from "node:path";
import { readOptionalText } from "../text";
import { pathsMatching, type Pyproject } from "./pyproject";

/** A file or folder, by its paths from the project's folder and from the package's root. */
export interface Placement {
  readonly from: string;
  readonly to: string;
}

export const NOT_SHIPPED = /^(tests?|docs?|setup\.py|conftest\.py|noxfile\.py|__pycache__|\..*|.*\.egg-info)$/;
const COPYING_BACKEND = /^(hatchling|setuptools|poetry|flit|pdm|uv_build)/;

export const moduleOf = (distribution: string): string => distribution.replaceAll("-", "_");

/** Whether installing it compiles or generates something, which only its backend can do. */
export function needsBackend({ data, directory, isProject }: Pyproject): boolean {
  const { hatch, poetry, setuptools, pdm } = data.tool ?? {};
  const hooks = Object.keys({ ...hatch?.build?.hooks, ...hatch?.build?.targets?.wheel?.hooks });
  return Boolean(
    !isProject ||
    !COPYING_BACKEND.test(data["build-system"]?.["build-backend"] ?? "setuptools") ||
    hooks.some((hook) => !["vcs", "version"].includes(hook)) ||
    (poetry?.build ?? setuptools?.["ext-modules"] ?? pdm?.build?.["run-setuptools"]) ||
    /ext_modules|_extensions|cffi_modules|cmdclass|packages|py_modules/.test(
      readOptionalText(path.join(directory, "setup.py")) ?? "",
    ),
  );
}

function entriesOf(directory: string, folder: string): Placement[] {
  const whole = path.join(directory, folder);
  const names = fs.statSync(whole, { throwIfNoEntry: false })?.isDirectory() ? fs.readdirSync(whole) : [];
  return names.filter((name) => !NOT_SHIPPED.test(name)).map((name) => ({ from: posix.join(folder, name), to: name }));
}

/** The package or the single file that the module `name` is, under `root`. */
function moduleIn(directory: string, root: string, name: string): Placement[] {
  const stem = name.replaceAll(".", "/");
  return [stem, `${stem}.py`]
    .map((to) => ({ from: posix.join(root, to), to }))
    .filter(({ from }) => fs.existsSync(path.join(directory, from)));
}

/** What the backends find when they are told nothing. */
export function discovered({ directory, name }: Pyproject): Placement[] {
  const isModule = ({ from }: Placement): boolean =>
    from.endsWith(".py") || fs.existsSync(path.join(directory, from, "__init__.py"));
  const guesses = [
    entriesOf(directory, "src"),
    moduleIn(directory, ".", moduleOf(name)),
    entriesOf(directory, ".").filter(isModule),
    moduleIn(directory, ".", name.replaceAll("-", ".")),
  ];
  return guesses.find((each) => each.length > 0) ?? [];
}

function ofHatch({ data, directory }: Pyproject): Placement[] {
  const { targets, ...general } = data.tool?.hatch?.build ?? {};
  const { packages = [], sources = [], include = [], ...more } = { ...general, ...targets?.wheel };
  const renames = Array.isArray(sources) ? sources.map((from) => [from, "."] as const) : Object.entries(sources);
  const renamed = (from: string): Placement => {
    const [start, instead] = renames.find(([start]) => !posix.relative(start, from).startsWith("..")) ?? [".", "."];
    return { from, to: posix.join(instead, posix.relative(start, from)) };
  };
  const patterns = [...(more["only-include"] ?? []), ...include].map((each) => each.replace(/^\/|\/$/g, ""));
  const chosen = pathsMatching(directory, patterns).map(renamed);
  return [
    ...packages.map((from) => ({ from: posix.join(".", from), to: posix.basename(from) })),
    ...(chosen.length > 0 ? chosen : renames.map(([from, to]) => ({ from, to }))),
  ];
}

function ofSetuptools({ data, directory }: Pyproject): Placement[] {
  const { "package-dir": folders = {}, packages, "py-modules": modules = [] } = data.tool?.setuptools ?? {};
  const { "": root, ...moved } = folders;
  const [listed, find] = Array.isArray(packages) ? [packages] : [[], packages?.find];
  const isIncluded = ({ to }: Placement): boolean =>
    find?.include?.some((pattern) => to.startsWith(pattern.split(/[.*]/)[0]!)) ?? !to.includes(".");
  const isUnlisted = root !== undefined && !packages && modules.length === 0;
  return [
    ...Object.entries(moved).map(([name, from]) => ({ from, to: name.replaceAll(".", "/") })),
    ...[...listed, ...modules].flatMap((name) => moduleIn(directory, root ?? ".", name)),
    ...(find ? (find.where ?? [root ?? "."]) : []).flatMap((where) => entriesOf(directory, where).filter(isIncluded)),
    ...(isUnlisted ? entriesOf(directory, root) : []),
  ];
}

function ofOthers({ data, directory, name }: Pyproject): Placement[] {
  const { poetry, flit, pdm, uv } = data.tool ?? {};
  const matching = (patterns: string[], root: string, to: string = "."): Placement[] =>
    pathsMatching(path.join(directory, root), patterns).map((each) => ({
      from: posix.join(root, each),
      to: posix.join(to, each),
    }));
  const { "package-dir": pdmRoot, includes } = pdm?.build ?? {};
  const { "module-root": uvRoot = "src", "module-name": uvNames = moduleOf(name) } = uv?.["build-backend"] ?? {};
  return [
    ...(poetry?.packages ?? []).flatMap(({ include, from = ".", to }) => matching([include], from, to)),
    ...(flit?.module?.name ? moduleIn(directory, ".", flit.module.name) : []),
    ...(pdmRoot ? entriesOf(directory, pdmRoot) : matching(includes?.map((each) => posix.join(each, ".")) ?? [], ".")),
    ...(uv?.["build-backend"] ? [uvNames].flat().flatMap((each) => moduleIn(directory, uvRoot || ".", each)) : []),
  ];
}

/** As an editable install shows it: whole folders, and all that is beside a module in `src` or at the root. */
export function layoutOf(project: Pyproject): Placement[] {
  const { targets, ...general } = project.data.tool?.hatch?.build ?? {};
  const forced = Object.entries({ ...general, ...targets?.wheel }["force-include"] ?? {});
  const told = [ofHatch, ofSetuptools, ofOthers].flatMap((placementsOf) => placementsOf(project));
  const isSrcAPackage = told.some(({ to }) => /^src(\/|$)/.test(to));
  const showsRoot = told.length === 0 || told.some(({ from, to }) => from === to);
  const found = isSrcAPackage ? [] : showsRoot ? discovered(project) : entriesOf(project.directory, "src");
  return [...told, ...found, ...forced.map(([from, to]) => ({ from, to: posix.join(".", to) }))];
}
