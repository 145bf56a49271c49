import fs from "node:fs";
import path from "node:path";
import { UserError } from "../base/user-error";

/** The text of a settings file's bytes, without its BOM. */
export function decodeText(bytes: Uint8Array, name: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new UserError(`${name} is not UTF-8 text. Save it as UTF-8.`);
  }
}

/** The text of a settings file; undefined when there is no such file. */
export function readOptionalText(file: string): string | undefined {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats) return undefined;
  // Reading a pipe would never end.
  if (!stats.isFile()) throw new UserError(`${file} is not a regular file. Remove it, or put a text file there.`);
  return decodeText(fs.readFileSync(file), file);
}

/** `directory` and each folder above it, the nearest first. */
export function ancestorsOf(directory: string): string[] {
  const parent = path.dirname(directory);
  return parent === directory ? [directory] : [directory, ...ancestorsOf(parent)];
}

/** As a user writes it in the app, on any system. */
export function pathFrom(base: string, file: string): string {
  return path.relative(base, file).replaceAll(path.sep, "/") || ".";
}
