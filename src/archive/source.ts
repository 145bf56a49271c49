/** Turns a description of local code into the files of its archive. */
import fs from "node:fs";
import path from "node:path";
import { formatSize, isZip, ZIP_MARK_BYTES } from "../bytes";
import { STORAGE_LIMIT_BYTES } from "../fission/limits";
import { UserError } from "../user-error";
import { bundle } from "./bundle";
import { checkEntryName, type DirectoryOptions, isExecutable, listDirectory } from "./directory";
import { type ArchiveFile, textFile } from "./files";

export type CodeSource =
  | ({ readonly kind: "directory"; readonly path: string } & DirectoryOptions)
  | { readonly kind: "file"; readonly path: string }
  | { readonly kind: "inline"; readonly text: string; readonly fileName: string }
  | { readonly kind: "bundle"; readonly path: string };

export interface SourceFiles {
  readonly files: readonly ArchiveFile[];
  /** The files and directories whose change changes `files`. */
  readonly watchPaths: readonly string[];
  /** Set when the only file is an archive already, and goes to Fission unchanged. */
  readonly packed?: "zip" | "tar";
  /** What a bundle exports, where that is known. */
  readonly exports?: readonly string[];
  /** For a bundle, a hash of what it was made from. */
  readonly sourceHash?: string;
}

function statFile(file: string): fs.Stats {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats) throw new UserError(`The file ${file} does not exist. Relative paths start at the folder of cdktf.json.`);
  if (!stats.isFile()) throw new UserError(`${file} is not a file. Use Code.fromDirectory for a directory.`);
  if (stats.size === 0) throw new UserError(`${file} is empty. Put the function's code in it.`);
  if (stats.size > STORAGE_LIMIT_BYTES) {
    throw new UserError(
      `${file} is ${formatSize(stats.size)}, over Fission's 256 MiB. Use Code.fromUrl or Code.fromOci.`,
    );
  }
  return stats;
}

export function readStart(file: string, length: number): Buffer {
  const start = Buffer.alloc(length);
  const descriptor = fs.openSync(file, "r");
  try {
    return start.subarray(0, fs.readSync(descriptor, start));
  } finally {
    fs.closeSync(descriptor);
  }
}

function readFile(diskPath: string): SourceFiles {
  const stats = statFile(diskPath);
  const name = path.basename(diskPath);
  checkEntryName(name);
  return {
    files: [{ path: name, diskPath, size: stats.size, executable: isExecutable(stats) }],
    watchPaths: [diskPath],
    packed: isZip(readStart(diskPath, ZIP_MARK_BYTES)) ? "zip" : /\.(tar|tgz|tar\.\w+)$/.test(name) ? "tar" : undefined,
  };
}

export function readSource(source: CodeSource, baseDirectory: string): SourceFiles {
  if (source.kind === "inline") return { files: [textFile(source.fileName, source.text)], watchPaths: [] };
  const location = path.resolve(baseDirectory, source.path);
  if (source.kind === "directory") return { files: listDirectory(location, source), watchPaths: [location] };
  if (source.kind === "file") return readFile(location);
  statFile(location);
  const { file, exports, inputs, sourceHash } = bundle(location);
  return { files: [file], exports, sourceHash, watchPaths: inputs };
}
