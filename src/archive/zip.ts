/** Synchronous, reproducible zips. One worker serves every archive of a synth. */
import { createSyncFn } from "synckit";
import { packageFile } from "../package-file";
import { UserError } from "../user-error";
import type { ArchiveFile } from "./files";
import type { ZipEntry, ZipTasks } from "./zip-worker";

let worker: ((...parameters: unknown[]) => unknown) | undefined;

function run<Task extends keyof ZipTasks>(
  task: Task,
  ...parameters: Parameters<ZipTasks[Task]>
): Awaited<ReturnType<ZipTasks[Task]>> {
  worker ??= createSyncFn(packageFile("dist/src/archive/zip-worker.js"));
  return worker(task, ...parameters) as Awaited<ReturnType<ZipTasks[Task]>>;
}

/** The zip of `files`. Past `maxBytes` it stops early, so a longer result is only the start of one. */
export function zipFiles(files: readonly ArchiveFile[], maxBytes: number = Infinity): Buffer {
  const bytes = run("toBytes", files, maxBytes);
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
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
