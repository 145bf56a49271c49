import { createHash } from "node:crypto";
import fs from "node:fs";
import { formatSize, sha256Hex } from "../bytes";
import { UserError } from "../user-error";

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

/** Covers names, modes and bytes, and never the zip, whose bytes depend on the machine's zlib. */
export function hashFiles(
  files: readonly ArchiveFile[],
  onRead?: (file: ArchiveFile, content: Buffer) => void,
): string {
  const hash = createHash("sha256");
  for (const file of files) {
    const content = contentOf(file);
    hash.update(`${file.path}\0${file.executable ? "x" : "-"}\0${content.length}\0`).update(content);
    onRead?.(file, content);
  }
  return hash.digest("hex");
}

/** The hash of `files`, and those files tied to the bytes that went into it, without keeping them in memory. */
export function pinFiles(files: readonly ArchiveFile[]): { hash: string; files: ArchiveFile[] } {
  const pinned: ArchiveFile[] = [];
  const hash = hashFiles(files, (file, content) =>
    pinned.push("content" in file ? file : { ...file, size: content.length, sha256: sha256Hex(content) }),
  );
  return { hash, files: pinned };
}

export function sha256Of(file: ArchiveFile): string {
  return ("sha256" in file && file.sha256) || sha256Hex(contentOf(file));
}

export function describeLargest(files: readonly ArchiveFile[]): string {
  const largest = files.toSorted((a, b) => b.size - a.size).slice(0, 5);
  return largest.map((file) => `${file.path} (${formatSize(file.size)})`).join(", ");
}
