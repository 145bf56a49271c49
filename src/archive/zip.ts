/** Synchronous, reproducible zips. One worker serves every large archive of a synth. */
import { createRequire } from "node:module";
import { deflateRawSync } from "node:zlib";
import { Zip, ZipPassThrough } from "fflate";
import type * as Synckit from "synckit";
import { packageFile } from "../base/package-file";
import { UserError } from "../base/user-error";
import { type ArchiveFile, CHANGED, contentOf } from "./files";
import type { ZipEntry, ZipTasks } from "./zip-worker";

type Worker = (...parameters: unknown[]) => unknown;
let started: Worker | undefined;

const UNIX = 3;

/** The build bundles it, so that it loads sooner. */
function worker(): Worker {
  const { createSyncFn } = createRequire(__filename)("synckit") as typeof Synckit;
  return (started ??= createSyncFn(packageFile("dist/zip-worker.js")));
}

function run<Task extends keyof ZipTasks>(
  task: Task,
  ...parameters: Parameters<ZipTasks[Task]>
): Awaited<ReturnType<ZipTasks[Task]>> {
  try {
    return worker()(task, ...parameters) as Awaited<ReturnType<ZipTasks[Task]>>;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code === CHANGED ? new UserError(message) : error;
  }
}

function toBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** The zip of `files`. Past `maxBytes` it stops early, so a longer result is only the start of one. */
export function zipFiles(files: readonly ArchiveFile[], maxBytes: number = Infinity): Buffer {
  return toBuffer(run("toBytes", files, maxBytes));
}

/** More than any zip of `files` can take: deflate adds under 1%, and each entry has two headers. */
export function zipSizeBound(files: readonly ArchiveFile[]): number {
  return files.reduce((sum, file) => sum + file.size * 1.01 + 2 * Buffer.byteLength(file.path) + 200, 200);
}

/** Takes its content in one piece. fflate's own compressor is several times as slow as Node's. */
class DeflatedEntry extends ZipPassThrough {
  override compression = 8;

  protected override process(content: Uint8Array): void {
    this.ondata(null, deflateRawSync(content), true);
  }
}

/** As `zipFiles`, but in this thread, which for a small archive takes less than starting the worker. */
export function zipSmall(files: readonly ArchiveFile[]): Buffer {
  const chunks: Uint8Array[] = [];
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    chunks.push(chunk);
  });
  for (const file of files) {
    const entry = new DeflatedEntry(file.path);
    // A zip holds local time.
    Object.assign(entry, {
      os: UNIX,
      attrs: (file.executable ? 0o100755 : 0o100644) << 16,
      mtime: new Date(1980, 0, 1),
    });
    zip.add(entry);
    entry.push(contentOf(file), true);
  }
  zip.end();
  return Buffer.concat(chunks);
}

/** As `zipFiles`, streamed into `target`. */
export function writeZip(files: readonly ArchiveFile[], maxBytes: number, target: string): void {
  run("toFile", files, maxBytes, target);
}

export function listZip(zipFile: string): ZipEntry[] {
  try {
    return run("list", zipFile);
  } catch (error) {
    throw new UserError(`${zipFile} is not a sound zip (${(error as Error).message}). Create it again.`);
  }
}
