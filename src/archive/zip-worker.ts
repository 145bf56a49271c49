/** The asynchronous zip libraries, in a worker thread that zip.ts calls synchronously. */
import fs from "node:fs";
import { Readable } from "node:stream";
import { ZipArchive } from "archiver";
import { runAsWorker } from "synckit";
import { type ArchiveFile, chunksOf, contentOf } from "./files";

/** The earliest time that a zip can hold. */
const FIXED_DATE = new Date("1980-01-01T00:00:00Z");
const STREAMED_FROM_BYTES = 1024 ** 2;

export interface ZipEntry {
  readonly path: string;
  readonly isLink: boolean;
}

/** Yields the zip's chunks, and stops once they pass `maxBytes`. Only one file is open at a time. */
async function* zipChunks(files: readonly ArchiveFile[], maxBytes: number): AsyncGenerator<Buffer> {
  const archive = new ZipArchive({ zlib: { level: 6 } });
  let input: Readable | Buffer | undefined;
  let next = 0;
  const appendNext = (): void => {
    try {
      const file = files[next++];
      if (!file) return void archive.finalize().catch((error: Error) => archive.destroy(error));
      input =
        "diskPath" in file && file.size > STREAMED_FROM_BYTES
          ? Readable.from(chunksOf(file), { objectMode: false })
          : contentOf(file);
      if ("on" in input) input.on("error", (error) => archive.destroy(error));
      archive.append(input, { name: file.path, mode: file.executable ? 0o755 : 0o644, date: FIXED_DATE });
    } catch (error) {
      archive.destroy(error as Error);
    }
  };
  archive.on("entry", appendNext);
  appendNext();

  let size = 0;
  try {
    for await (const chunk of archive as AsyncIterable<Buffer>) {
      yield chunk;
      if ((size += chunk.length) > maxBytes) return;
    }
  } finally {
    archive.off("entry", appendNext);
    if (input && "destroy" in input) input.destroy();
  }
}

const tasks = {
  async toBytes(files: readonly ArchiveFile[], maxBytes: number): Promise<Uint8Array> {
    const chunks: Buffer[] = [];
    for await (const chunk of zipChunks(files, maxBytes)) chunks.push(chunk);
    return Buffer.concat(chunks);
  },

  async toFile(files: readonly ArchiveFile[], maxBytes: number, target: string): Promise<void> {
    await fs.promises.writeFile(target, zipChunks(files, maxBytes));
  },

  async list(zipFile: string): Promise<ZipEntry[]> {
    const { openPromise } = await import("yauzl");
    const entries: ZipEntry[] = [];
    for await (const entry of (await openPromise(zipFile)).eachEntry()) {
      const type = (entry.externalFileAttributes >>> 16) & fs.constants.S_IFMT;
      if (!entry.fileName.endsWith("/")) entries.push({ path: entry.fileName, isLink: type === fs.constants.S_IFLNK });
    }
    return entries;
  },
};

export type ZipTasks = typeof tasks;

runAsWorker((task: keyof ZipTasks, ...parameters: unknown[]) =>
  (tasks[task] as (...parameters: unknown[]) => Promise<unknown>)(...parameters),
);
