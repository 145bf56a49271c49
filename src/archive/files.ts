import { createHash } from "node:crypto";
import fs from "node:fs";

/** One file of an archive: either on disk or in memory. */
export type ArchiveFile = {
  /** Relative, with forward slashes. */
  readonly path: string;
  readonly executable: boolean;
  readonly size: number;
} & ({ readonly diskPath: string } | { readonly content: Uint8Array });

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

export function contentOf(file: ArchiveFile): Buffer {
  return "content" in file ? Buffer.from(file.content) : fs.readFileSync(file.diskPath);
}

/** Covers names, modes and bytes, and never the zip, whose bytes depend on the machine's zlib. */
export function hashFiles(files: readonly ArchiveFile[]): string {
  const hash = createHash("sha256");
  for (const file of files) {
    const content = contentOf(file);
    hash.update(`${file.path}\0${file.executable ? "x" : "-"}\0${content.length}\0`).update(content);
  }
  return hash.digest("hex");
}

export function formatSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1024 ** 2 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 1024 ** 2).toFixed(1)} MiB`;
}

export function describeLargest(files: readonly ArchiveFile[]): string {
  const largest = files.toSorted((a, b) => b.size - a.size).slice(0, 5);
  return largest.map((file) => `${file.path} (${formatSize(file.size)})`).join(", ");
}
