/** Local code as the archive that Fission takes: small enough to embed in a Package, or as a file to upload. */
import fs from "node:fs";
import { UserError } from "../base/user-error";
import { LITERAL_LIMIT_BYTES, STORAGE_LIMIT_BYTES } from "../fission/limits";
import { type ArchiveFile, contentOf, describeLargest, piecesOf } from "./files";
import { writeZip, zipFiles, zipSizeBound, zipSmall } from "./zip";

/** The storage service's limit covers the form around the archive too. */
const UPLOAD_LIMIT_BYTES = STORAGE_LIMIT_BYTES - 1024;

interface Packable {
  readonly files: readonly ArchiveFile[];
  /** Set if this is sent as it is, and not in a zip. */
  readonly bareFile: ArchiveFile | undefined;
}

export interface Literal {
  readonly bytes: Buffer;
}

/** Made on first use, since code may still grow by an adapter. */
class SmallZip implements Literal {
  private zip?: Buffer;

  constructor(private readonly files: readonly ArchiveFile[]) {}

  get bytes(): Buffer {
    return (this.zip ??= zipSmall(this.files));
  }
}

/** However badly they compress. */
export function fitsLiteral(files: readonly ArchiveFile[]): boolean {
  return zipSizeBound(files) <= LITERAL_LIMIT_BYTES;
}

/** The archive, unless it is too large for a Package's literal. */
export function literalOf({ files, bareFile }: Packable): Literal | undefined {
  if (!bareFile && fitsLiteral(files)) return new SmallZip(files);
  if (bareFile && bareFile.size > LITERAL_LIMIT_BYTES) return undefined;
  const bytes = bareFile ? contentOf(bareFile) : zipFiles(files, LITERAL_LIMIT_BYTES);
  return bytes.length > LITERAL_LIMIT_BYTES ? undefined : { bytes };
}

function copy(file: ArchiveFile, target: string): void {
  fs.writeFileSync(target, "");
  for (const piece of piecesOf(file)) fs.appendFileSync(target, piece);
}

export function writeArchive({ files, bareFile }: Packable, target: string): void {
  try {
    if (bareFile) copy(bareFile, target);
    else writeZip(files, UPLOAD_LIMIT_BYTES, target);
  } catch (error) {
    // Part of an archive must not stay under the hash's name.
    fs.rmSync(target, { force: true });
    throw error;
  }
  if (fs.statSync(target).size <= UPLOAD_LIMIT_BYTES) return;
  fs.rmSync(target);
  throw new UserError(
    `the archive is over the 256 MiB that Fission's storage service takes. Its largest files are ${describeLargest(files)}. ` +
      "Exclude some, or use Code.fromUrl or Code.fromOci.",
  );
}
