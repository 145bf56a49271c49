import { createHash } from "node:crypto";
import fs from "node:fs";
import { formatSize, sha256Hex } from "../base/bytes";
import { UserError } from "../base/user-error";

/** One file of an archive: either on disk or in memory. */
export type ArchiveFile = {
  /** Relative, with forward slashes. */
  readonly path: string;
  readonly executable: boolean;
  readonly size: number;
} & (OnDisk | { readonly content: Uint8Array });

interface OnDisk {
  readonly diskPath: string;
  /** Set by `pinFiles`. Reading any other bytes is then an error. */
  readonly sha256?: string;
}

const PIECE_BYTES = 1024 ** 2;

/** A mark that survives the way from the zip worker, as a class does not. */
export const CHANGED = "FILE_CHANGED";

export function changedError(diskPath: string): UserError {
  const message = `${diskPath} changed during the synth, after it was read. Synthesize again. If the app writes it, write it before the construct is made.`;
  return Object.assign(new UserError(message), { code: CHANGED });
}

export function textFile(path: string, text: string): ArchiveFile {
  const content = new TextEncoder().encode(text);
  return { path, executable: false, size: content.length, content };
}

/** The file as it is now, whatever happens on disk later. */
export function inMemory(file: ArchiveFile): ArchiveFile {
  // A copy, because a small Buffer shares a pool that would go to the worker whole.
  const content = new Uint8Array(contentOf(file));
  return { path: file.path, executable: file.executable, size: content.length, content };
}

function checkStillThere({ diskPath, sha256 }: OnDisk): void {
  if (sha256 && !fs.existsSync(diskPath)) throw changedError(diskPath);
}

export function contentOf(file: ArchiveFile): Buffer {
  if ("content" in file) return Buffer.from(file.content);
  checkStillThere(file);
  const content = fs.readFileSync(file.diskPath);
  if (file.sha256 && sha256Hex(content) !== file.sha256) throw changedError(file.diskPath);
  return content;
}

/** As `contentOf`, in pieces. A changed file fails in place of ending. */
export async function* chunksOf(file: OnDisk): AsyncGenerator<Buffer> {
  checkStillThere(file);
  const hash = createHash("sha256");
  for await (const chunk of fs.createReadStream(file.diskPath) as AsyncIterable<Buffer>) {
    hash.update(chunk);
    yield chunk;
  }
  if (file.sha256 && hash.digest("hex") !== file.sha256) throw changedError(file.diskPath);
}

/** As `chunksOf`, but each piece is good only until the next is asked for. */
export function* piecesOf(file: ArchiveFile): Generator<Uint8Array, void, void> {
  if ("content" in file) return yield file.content;
  checkStillThere(file);
  const [hash, buffer] = [createHash("sha256"), Buffer.allocUnsafe(Math.min(file.size + 1, PIECE_BYTES))];
  const descriptor = fs.openSync(file.diskPath, "r");
  let size = 0;
  try {
    for (let length; (length = fs.readSync(descriptor, buffer)) > 0; size += length) {
      if (file.sha256) hash.update(buffer.subarray(0, length));
      yield buffer.subarray(0, length);
    }
  } finally {
    fs.closeSync(descriptor);
  }
  if (size !== file.size || (file.sha256 && hash.digest("hex") !== file.sha256)) throw changedError(file.diskPath);
}

/**
 * The hash of `files`, and those files tied to the bytes that went into it, without keeping them in memory.
 * It covers names, modes and bytes, and never the zip, whose bytes depend on the machine's zlib.
 */
export function pinFiles(files: readonly ArchiveFile[]): { hash: string; files: ArchiveFile[] } {
  const whole = createHash("sha256");
  const pinned = files.map((file) => {
    const own = "content" in file ? undefined : createHash("sha256");
    whole.update(`${file.path}\0${file.executable ? "x" : "-"}\0${file.size}\0`);
    for (const piece of piecesOf(file)) for (const hash of [whole, own]) hash?.update(piece);
    return own ? { ...file, sha256: own.digest("hex") } : file;
  });
  return { hash: whole.digest("hex"), files: pinned };
}

export function byPath(files: readonly ArchiveFile[]): ArchiveFile[] {
  return files.toSorted((a, b) => (a.path < b.path ? -1 : 1));
}

/** `files`, with `overlay` beside them or in their place. */
export function overlaid(files: readonly ArchiveFile[], overlay: readonly ArchiveFile[]): ArchiveFile[] {
  return byPath([...new Map([...files, ...overlay].map((file) => [file.path, file])).values()]);
}

export function sha256Of(file: ArchiveFile): string {
  return ("sha256" in file && file.sha256) || sha256Hex(contentOf(file));
}

export function describeLargest(files: readonly ArchiveFile[]): string {
  const largest = files.toSorted((a, b) => b.size - a.size).slice(0, 5);
  return largest.map((file) => `${file.path} (${formatSize(file.size)})`).join(", ");
}
