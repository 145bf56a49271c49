import path from "node:path";
import { withAdditions } from "../src/archive/additions";
import { type DirectoryOptions, listDirectory } from "../src/archive/directory";
import { pinFiles } from "../src/archive/files";
import { zipFiles } from "../src/archive/zip";
import { UserError } from "../src/base/user-error";
import { problemsOf } from "./checks/check";
import { ORIGIN_SCHEMAS } from "./checks/code-schemas";

/** A zipped directory. */
export interface ZippedDirectory {
  /** The zip. The same files give the same bytes, whatever their times, order or owner. */
  readonly bytes: Buffer;
  /** The zip in base64. */
  readonly base64: string;
  /** A SHA-256 of the files' names, modes and bytes, which is the same on every machine. */
  readonly contentHash: string;
  /** The paths in the zip, sorted. */
  readonly files: readonly string[];
}

/** Zips a directory as `Code.fromDirectory` does. */
export function zipDirectory(directory: string, options: DirectoryOptions = {}): ZippedDirectory {
  const problems = problemsOf(ORIGIN_SCHEMAS.directory, { path: directory, options });
  if (problems) throw new UserError(`zipDirectory: ${problems}`);
  const own = listDirectory(path.resolve(directory), options);
  const { hash, files } = pinFiles(withAdditions(own, options, { base: process.cwd(), watch: () => {} }));
  const bytes = zipFiles(files);
  return {
    bytes,
    get base64(): string {
      return bytes.toString("base64");
    },
    contentHash: hash,
    files: files.map((file) => file.path),
  };
}
