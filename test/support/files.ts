import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import which from "which";

const made: string[] = [];

export function removeFolders(): void {
  for (const directory of made.splice(0)) fs.rmSync(directory, { recursive: true, force: true });
}

export type Tree = Record<string, string | Uint8Array>;

export function writeTree(directory: string, tree: Tree): string {
  for (const [name, content] of Object.entries(tree)) {
    fs.mkdirSync(path.dirname(path.join(directory, name)), { recursive: true });
    fs.writeFileSync(path.join(directory, name), content);
  }
  return directory;
}

/** A new folder with these files, removed after the test file. Its path has a space and an accent on purpose. */
export function folder(tree: Tree = {}, prefix = "fission tést "): string {
  const directory = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), prefix)));
  made.push(directory);
  return writeTree(directory, tree);
}

/** A PATH that has these programs and no others. */
export function pathOf(...programs: string[]): string {
  const directory = folder();
  for (const program of programs) fs.symlinkSync(which.sync(program), path.join(directory, program));
  return directory;
}
