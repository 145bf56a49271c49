/** The files that a bundle was made from, and a hash of them that owes nothing to the bundler. */
import fs from "node:fs";
import path from "node:path";
import type { Metafile } from "esbuild";
import { sha256Hex } from "../../base/bytes";
import type { BundleOptions } from "./options";
import { compilerOptionsOf } from "./tsconfig";

export interface BundleInput {
  readonly diskPath: string;
  /** The same in every checkout. */
  readonly name: string;
  /** What esbuild calls it. */
  readonly key: string;
  /** The installed package that the user's own code imports, and by that this file. */
  readonly through?: string;
  /** As esbuild read it. */
  readonly size: number;
  readonly sha256: string;
}

/** esbuild's key for a file may go on with the import's query or attributes. Undefined if it is no file. */
function diskPathOf(key: string, workingDirectory: string): string | undefined {
  const plain = key.replace(/ with \{.*\}$/, "");
  const candidates = [key, plain, plain.replace(/[?#][^/]*$/, "")];
  return candidates.map((each) => path.resolve(workingDirectory, each)).find((file) => fs.existsSync(file));
}

/**
 * Names each file by its path from the entry's folder. A package's files are named from the package's name instead,
 * since where it is installed or linked depends on the machine.
 */
function nameInputs({ inputs }: Metafile, entry: string, workingDirectory: string): Map<string, string> {
  const { posix } = path;
  const between = (importer: string, key: string): string =>
    path
      .relative(path.resolve(workingDirectory, posix.dirname(importer)), path.resolve(workingDirectory, key))
      .replaceAll(path.sep, "/");
  const names = new Map([[entry, posix.basename(entry)]]);
  for (const [importer, importerName] of names) {
    const imports = (inputs[importer]?.imports ?? []).filter((each) => each.path in inputs);
    const bySpecifier = new Map(imports.map((each) => [each.original ?? each.path, each.path]));
    for (const [specifier, key] of [...bySpecifier].sort(([a], [b]) => (a < b ? -1 : 1))) {
      if (names.has(key)) continue;
      const name = specifier.startsWith(".")
        ? posix.join(posix.dirname(importerName), between(importer, key))
        : posix.join("node_modules", specifier, posix.basename(key));
      names.set(key, name);
    }
  }
  return names;
}

function packagesLeadingTo({ inputs }: Metafile, entry: string): Map<string, string | undefined> {
  const leading = new Map<string, string | undefined>([[entry, undefined]]);
  for (const [importer, through] of leading) {
    for (const { path: key } of inputs[importer]?.imports ?? []) {
      if (!leading.has(key)) leading.set(key, through ?? packageHolding(key));
    }
  }
  return leading;
}

export function readInputs(metafile: Metafile, entry: string, workingDirectory: string): BundleInput[] {
  const names = nameInputs(metafile, entry, workingDirectory);
  const leading = packagesLeadingTo(metafile, entry);
  return Object.entries(metafile.inputs).flatMap(([key, { bytes }]) => {
    const diskPath = diskPathOf(key, workingDirectory);
    if (!diskPath) return [];
    // An import with a pattern leads to files that it does not list.
    const name = names.get(key) ?? key.replace(/^.*\/node_modules\//, "node_modules/");
    const through = leading.get(key) ?? packageHolding(diskPath);
    return { diskPath, name, key, through, size: bytes, sha256: sha256Hex(fs.readFileSync(diskPath)) };
  });
}

/** Whether the file that was hashed may not be the one that esbuild read. */
export function wasSavedSince({ diskPath, size }: BundleInput, startMs: number): boolean {
  const stats = fs.statSync(diskPath);
  const savedMs = Math.floor(stats.mtimeMs);
  return stats.size !== size || (savedMs >= startMs && savedMs <= Date.now());
}

export function hashInputs(inputs: readonly BundleInput[], { external, loader, define }: BundleOptions): string {
  const lines = inputs.map(({ name, sha256, diskPath }) => JSON.stringify([name, sha256, compilerOptionsOf(diskPath)]));
  const settings = [...(external ?? []), ...Object.entries({ ...loader, ...define })].map((each) =>
    JSON.stringify(each),
  );
  return sha256Hex([...lines, ...settings].sort().join("\n"));
}

/** The npm package that an import such as `@scope/name/file` names. */
export function packageNamed(specifier: string): string {
  return specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
}

/** The installed package that `file` belongs to, if any. */
export function packageHolding(file: string): string | undefined {
  const inside = /.*node_modules\/(.+)/s.exec(file.replaceAll(path.sep, "/"))?.[1];
  return inside && packageNamed(inside);
}
