import { promisify } from "node:util";
import yauzl, { type Entry, type ZipFile } from "yauzl";
import { readUpTo } from "../api/http";

export interface UnpackedFile {
  readonly path: string;
  readonly bytes: Buffer;
  /** Its Unix type and permissions, or 0 if the zip has none. */
  readonly mode: number;
}

export interface UnpackLimits {
  readonly bytes: number;
  readonly files: number;
}

export interface Unpacked {
  readonly files: UnpackedFile[];
  /** How many files the limits left out. */
  readonly omitted: number;
}

const INSTALLED = /(^|\/)(node_modules|vendor|site-packages)\//;

/** Unpacks into memory the files that fit the limits, taking a project's own before its dependencies. */
export async function unzip(archive: Buffer, limits: UnpackLimits): Promise<Unpacked> {
  // yauzl fails a stream as soon as it inflates past the size that its entry declares.
  const options = { lazyEntries: true, validateEntrySizes: true };
  const zip = await promisify<Buffer, yauzl.Options, ZipFile>(yauzl.fromBuffer)(archive, options);
  const open = promisify(zip.openReadStream.bind(zip));
  const entries = await listFiles(zip);
  const isInstalled = (entry: Entry): number => Number(INSTALLED.test(entry.fileName));
  entries.sort((a, b) => isInstalled(a) - isInstalled(b) || a.fileName.localeCompare(b.fileName, "en"));

  const files: UnpackedFile[] = [];
  let room = limits.bytes;
  for (const entry of entries) {
    if (files.length === limits.files) break;
    if (entry.uncompressedSize > room) continue;
    const { bytes } = await readUpTo(await open(entry), room);
    room -= bytes.length;
    files.push({ path: entry.fileName, bytes, mode: entry.externalFileAttributes >>> 16 });
  }
  return { files, omitted: entries.length - files.length };
}

function listFiles(zip: ZipFile): Promise<Entry[]> {
  return new Promise((resolve, reject) => {
    const entries: Entry[] = [];
    zip.on("entry", (entry: Entry) => {
      if (!entry.fileName.endsWith("/")) entries.push(entry);
      zip.readEntry();
    });
    zip.on("end", () => resolve(entries));
    zip.on("error", reject);
    zip.readEntry();
  });
}
