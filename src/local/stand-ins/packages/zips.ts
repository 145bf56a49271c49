/** Zips as Fission's fetcher reads and writes them. */
import { on } from "node:events";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, stat } from "node:fs/promises";
import path from "node:path";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import yauzl from "yauzl";
import { isZip, ZIP_MARK_BYTES } from "../../../base/bytes";
import { fissionFrom } from "../../../fission/releases";

const FILE_TYPE = 0o170000;
const SYMBOLIC_LINK = 0o120000;

export async function isZipFile(file: string): Promise<boolean> {
  return isZip(await buffer(createReadStream(file, { end: ZIP_MARK_BYTES })));
}

/** Unless `refuseLinks`, a symbolic link becomes a plain file that holds its text. yauzl refuses escaping paths. */
export async function unzip(file: string, target: string, refuseLinks: boolean): Promise<void> {
  const zip = await promisify<string, yauzl.Options, yauzl.ZipFile>(yauzl.open)(file, { lazyEntries: true });
  const openEntry = promisify<yauzl.Entry, Readable>(zip.openReadStream.bind(zip));
  await mkdir(target, { recursive: true });
  try {
    const entries = on(zip, "entry", { close: ["end"] }) as AsyncIterable<[yauzl.Entry]>;
    zip.readEntry();
    for await (const [entry] of entries) {
      const mode = entry.externalFileAttributes >>> 16;
      const destination = path.join(target, entry.fileName);
      if (refuseLinks && (mode & FILE_TYPE) === SYMBOLIC_LINK) {
        throw new Error(
          `the archive holds the symbolic link ${entry.fileName}, which ${fissionFrom("linklessArchives")} refuse`,
        );
      }
      const isFolder = entry.fileName.endsWith("/");
      await mkdir(isFolder ? destination : path.dirname(destination), { recursive: true });
      if (!isFolder)
        await pipeline(await openEntry(entry), createWriteStream(destination, { mode: mode & 0o777 || 0o644 }));
      zip.readEntry();
    }
  } finally {
    zip.close();
  }
}

/** Zips a build's output, a folder or one file. Symbolic links stay links. */
export async function zip(source: string, target: string): Promise<void> {
  const { ZipArchive } = await import("archiver");
  const archive = new ZipArchive({ zlib: { level: 1 } });
  if ((await stat(source)).isDirectory()) archive.directory(source, false);
  else archive.file(source, { name: path.basename(source) });
  await Promise.all([pipeline(archive, createWriteStream(target)), archive.finalize()]);
}
