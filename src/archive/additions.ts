/** The `add` option: files and folders from elsewhere, each at its place in the package. */
import fs from "node:fs";
import path from "node:path";
import { UserError } from "../base/user-error";
import { checkEntryName, type DirectoryOptions, isExecutable, listDirectory, type ListOptions } from "./directory";
import { type ArchiveFile, byPath } from "./files";
import type { Reading } from "./reading";

type Options = Omit<DirectoryOptions, "include">;

/** The file or the folder's files at `diskPath`, as they are named under `place`. */
export function placed(diskPath: string, place: string, rules: ListOptions = {}): ArchiveFile[] {
  const stats = fs.statSync(diskPath);
  if (stats.isDirectory())
    return listDirectory(diskPath, rules).map((file) => ({ ...file, path: path.posix.join(place, file.path) }));
  if (!stats.isFile()) throw new UserError(`${diskPath} is a socket, a pipe or a device. Leave it out.`);
  const name = place === "." || place.endsWith("/") ? path.posix.join(place, path.basename(diskPath)) : place;
  checkEntryName(name);
  return [{ path: name, diskPath, size: stats.size, executable: isExecutable(stats) }];
}

function foldersOf(file: string): string[] {
  return [...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index));
}

export function withAdditions(
  own: readonly ArchiveFile[],
  { add = {}, exclude, executable }: Options,
  { base, watch }: Pick<Reading, "base" | "watch">,
): ArchiveFile[] {
  const files = [...own];
  for (const [key, source] of Object.entries(add)) {
    const refuse = (problem: string): never => {
      throw new UserError(`add has "${key}": "${source}", which ${problem}.`);
    };
    const place = path.posix.normalize(key);
    if (path.win32.isAbsolute(key) || place.split("/")[0] === ".." || key.includes("\\"))
      refuse("lands outside the package. The key is the path in the package, with forward slashes");
    const diskPath = path.resolve(base, source);
    watch(diskPath);
    if (!fs.existsSync(diskPath)) refuse(`needs ${diskPath}. Relative paths start at the folder of cdktf.json`);

    const names = new Set(files.map((file) => file.path));
    const folders = new Set([...names].flatMap(foldersOf));
    for (const file of placed(diskPath, place, { exclude, executable })) {
      const taken = folders.has(file.path) ? file.path : [file.path, ...foldersOf(file.path)].find((p) => names.has(p));
      if (taken) refuse(`lands on the package's own ${taken}. Choose another key, or exclude one of them`);
      files.push(file);
    }
  }
  return byPath(files);
}
