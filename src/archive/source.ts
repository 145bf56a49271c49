/** Turns a description of local code into the files of its archive. */
import fs from "node:fs";
import path from "node:path";
import { formatSize, isZip, ZIP_MARK_BYTES } from "../base/bytes";
import { UserError } from "../base/user-error";
import { STORAGE_LIMIT_BYTES } from "../fission/limits";
import { withAdditions } from "./additions";
import { type Bundle, bundle } from "./bundle/bundle";
import type { BundleOptions } from "./bundle/options";
import { checkEntryName, type DirectoryOptions, isExecutable, listDirectory } from "./directory";
import { type ArchiveFile, textFile } from "./files";
import type { Reading } from "./reading";
import { listSite, type SiteOptions } from "./site/content";

export type CodeSource =
  | ({ readonly kind: "directory"; readonly path: string; readonly site?: SiteOptions } & DirectoryOptions)
  | { readonly kind: "file"; readonly path: string }
  | { readonly kind: "inline"; readonly text: string; readonly fileName: string }
  | ({ readonly kind: "bundle"; readonly path: string } & BundleOptions);

export interface SourceFiles {
  readonly files: readonly ArchiveFile[];
  /** Set when the only file is an archive already, and goes to Fission unchanged. */
  readonly packed?: "zip" | "tar";
  readonly bundle?: Bundle;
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
    packed: isZip(readStart(diskPath, ZIP_MARK_BYTES)) ? "zip" : /\.(tar|tgz|tar\.\w+)$/.test(name) ? "tar" : undefined,
  };
}

export function readSource(source: CodeSource, reading: Reading): SourceFiles {
  if (source.kind === "inline") return { files: [textFile(source.fileName, source.text)] };
  const location = path.resolve(reading.base, source.path);
  reading.watch(location);
  if (source.kind === "file") return readFile(location);
  if (source.kind === "directory" && source.site) return { files: listSite(location, source.site) };
  if (source.kind === "directory") return { files: withAdditions(listDirectory(location, source), source, reading) };
  statFile(location);
  const bundled = bundle(location, source, reading);
  return { files: withAdditions([bundled.file], source, reading), bundle: bundled };
}
