import fs from "node:fs";
import path from "node:path";
import { type Code, Runtime } from "../../constructs";
import { type LocalOrigin, toSource } from "../../constructs/packaging/package-code";
import { contentOf } from "../../src/archive/files";
import { LocalCode } from "../../src/archive/local-code";
import type { Reader } from "../../src/archive/reader";
import { packageFile } from "../../src/base/package-file";
import { folder, type Tree } from "./files";

export const readerOf = (runtime: Runtime): Reader => ({
  conventions: runtime.conventions,
  isStock: true,
  platform: runtime.platform,
  offersBuilder: true,
});
export const [NODE, PYTHON] = [Runtime.NODE, Runtime.PYTHON].map(readerOf);

/** `code` as the synth reads it, with what it would warn of and what `dev` would watch. */
export function read(code: Code, reader: Reader = {}) {
  const [notices, watched]: string[][] = [[], []];
  const local = new LocalCode(toSource(code.origin as LocalOrigin), reader, {
    base: process.cwd(),
    watch: (file) => watched.push(file),
    notify: (id, message) => notices.push(`${id}: ${message}`),
  });
  return Object.assign(local, { notices, watched });
}

export function treeOf({ files }: LocalCode): Record<string, string> {
  return Object.fromEntries(files.map((file) => [file.path, contentOf(file).toString()]));
}

/** A folder whose code can import this repository's dependencies. */
export function folderWithDependencies(tree: Tree): string {
  const root = folder(tree);
  fs.symlinkSync(packageFile("node_modules"), path.join(root, "node_modules"));
  return root;
}
