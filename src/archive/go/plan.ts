/** Go modules of this machine go along at their relative places, so that go.mod, go.work and vendor/ stay true. */
import fs from "node:fs";
import path from "node:path";
import { UserError } from "../../base/user-error";
import { ADAPTER_FOLDER } from "../../fission/code/adapted-entrypoints";
import { BUILD_COMMANDS, builderScript } from "../adapters";
import { placed } from "../additions";
import type { Plan, Subject } from "../dependency-plan";
import { type ArchiveFile, contentOf, overlaid, textFile } from "../files";
import type { Reading } from "../reading";
import { ancestorsOf, pathFrom } from "../text";
import { type ModuleFile, readModuleFile } from "./module-file";

const SOURCE = /(?<!_test)\.go$|\.(c|cc|cpp|cxx|h|hh|hpp|hxx|m|s|S|sx|f|F|syso|swig|swigcxx)$/;
const IMPORTS = /^import\b\s*(?:\((?:\/\/.*|[^)])*\)|.*)/gm;

const isInside = (folder: string, root: string): boolean => !/^\.\.(\/|$)/.test(pathFrom(root, folder));

const textsOf = (files: readonly ArchiveFile[]): string[] =>
  files.filter((file) => /(?<!_test)\.go$/.test(file.path)).map((file) => contentOf(file).toString());

function importsOf(files: readonly ArchiveFile[]): string[] {
  const declarations = textsOf(files).flatMap((text) => text.match(IMPORTS) ?? []);
  return declarations.flatMap((each) => [...each.matchAll(/["`]([^"`\n]+)["`]/g)].map(([, name]) => name!));
}

/** What the compiler reads of the package in `folder`. */
function packageFiles(folder: string, place: string): ArchiveFile[] {
  const own = fs.readdirSync(folder).filter((name) => SOURCE.test(name));
  const sources = own.flatMap((name) => placed(path.join(folder, name), `${place}/${name}`));
  // C may include any file below it.
  if (importsOf(sources).includes("C")) return placed(folder, place, { exclude: ["node_modules"] });
  const patterns = textsOf(sources)
    .flatMap((text) => [...text.matchAll(/^\s*\/\/go:embed\s(.*)/gm)])
    .flatMap(([, list]) => list!.match(/"[^"]*"|`[^`]*`|\S+/g) ?? [])
    .map((word) => `./${word.replace(/^["`]|["`]$/g, "").replace(/^all:/, "")}`);
  return [...sources, ...(patterns.length > 0 ? placed(folder, place, { include: patterns }) : [])];
}

function workspaceOf(folder: string, reading: Reading): ModuleFile | undefined {
  const file = ancestorsOf(folder)
    .map((each) => path.join(each, "go.work"))
    .find((each) => fs.existsSync(each));
  const found = file ? readModuleFile(file, reading) : undefined;
  return found?.uses.includes(folder) ? found : undefined;
}

export function planGo({ content, paths, reader }: Subject, reading: Reading): Plan {
  const manifest = content.files.find((file) => file.path === "go.mod");
  if (!manifest || !("diskPath" in manifest)) return {};
  const own = path.dirname(manifest.diskPath);
  const workspace = workspaceOf(own, reading);
  const home = path.dirname(workspace?.file ?? manifest.diskPath);
  const moduleAt = (folder: string): ModuleFile => {
    const found = readModuleFile(path.join(folder, "go.mod"), reading);
    if (found) return found;
    throw new UserError(`${workspace?.file ?? manifest.diskPath} leads to ${folder}, which has no go.mod.`);
  };
  const mains = (workspace?.uses ?? [own]).map(moduleAt);
  const isVendored = home === own ? paths.includes("vendor/modules.txt") : fs.existsSync(`${home}/vendor/modules.txt`);
  // Go does not look at a replacement that is vendored, or that nothing requires.
  const replacements = isVendored
    ? []
    : [...mains, ...(workspace ? [workspace] : [])].flatMap((each) => [...each.replaced]);
  const folders = new Map([
    ...replacements.filter(([, folder]) => fs.existsSync(folder)),
    ...mains.map(({ module = "", file }) => [module, path.dirname(file)] as const),
  ]);
  const outside = [...new Set([home, ...folders.values()])].filter((folder) => !isInside(folder, own));
  if (outside.length === 0 && !(isVendored && reader.isStock)) return {};

  const root = ancestorsOf(own).find((above) => outside.every((folder) => isInside(folder, above)))!;
  const placeOf = (diskPath: string): string => path.posix.join(ADAPTER_FOLDER, "tree", pathFrom(root, diskPath));
  const lists = [
    ...outside.flatMap((folder) => ["go.mod", "go.sum"].map((name) => path.join(folder, name))),
    ...(workspace && home !== own
      ? [workspace.file, `${workspace.file}.sum`, ...(isVendored ? [`${home}/vendor`] : [])]
      : []),
  ];
  lists.forEach((each) => reading.watch(each));
  const borrowed = lists.filter((each) => fs.existsSync(each)).flatMap((each) => placed(each, placeOf(each)));

  // Only the packages that are imported, since a module may be a whole repository.
  const imports = new Set(importsOf(content.files));
  const modules = [...folders].sort(([a], [b]) => b.length - a.length);
  for (const name of imports) {
    const [module, base] = modules.find(([each]) => `${name}/`.startsWith(`${each}/`)) ?? [];
    const folder = base && path.join(base, name.slice(module!.length));
    if (!folder || isInside(folder, own) || !fs.existsSync(folder)) continue;
    reading.watch(folder);
    const files = packageFiles(folder, placeOf(folder));
    borrowed.push(...files);
    importsOf(files).forEach((each) => imports.add(each));
  }
  return {
    buildCommand: BUILD_COMMANDS.go,
    borrowed: overlaid([], borrowed),
    generated: [
      builderScript("build-go.sh"),
      textFile(`${ADAPTER_FOLDER}/module`, pathFrom(root, own)),
      ...(workspace ? [textFile(`${ADAPTER_FOLDER}/workspace`, pathFrom(root, home))] : []),
    ],
  };
}
