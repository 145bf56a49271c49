/** Synchronous, reproducible zips. One worker serves every archive of a synth. */
import { createSyncFn } from "synckit";
import { packageFile } from "../package-file";
import { UserError } from "../user-error";
import { type ArchiveFile, CHANGED } from "./files";
import type { ZipEntry, ZipTasks } from "./zip-worker";

type Worker = (...parameters: unknown[]) => unknown;
let started: Worker | undefined;

/** Returns at once: the thread loads while the caller goes on. The build bundles it, so that it loads sooner. */
function worker(): Worker {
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

const waiting = new Set<LaterZip>();

/** As `zipFiles`, for small archives. The first one that is asked for makes all that wait, side by side. */
export class LaterZip {
  private zip?: Buffer;

  constructor(private readonly files: readonly ArchiveFile[]) {
    waiting.add(this);
    worker();
  }

  get bytes(): Buffer {
    if (this.zip) return this.zip;
    const orders = [...waiting.add(this)];
    waiting.clear();
    const zips = run(
      "toBytesEach",
      orders.map((each) => each.files),
    );
    for (const [index, each] of orders.entries()) each.zip = toBuffer(zips[index]!);
    return this.zip!;
  }

  cancel(): void {
    waiting.delete(this);
  }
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
