/** The source files of a deployed function. */
import { isUtf8 } from "node:buffer";
import { isZip } from "../../base/bytes";
import { messageOf, UserError } from "../../base/user-error";
import { storageId } from "../../fission/components/services";
import type { ArchiveSpec } from "../../fission/specs";
import { download } from "../components/storage";
import type { Session } from "../session";
import { containerImageOf, findPackage, type FissionFunction, type FissionPackage } from "./functions";
import { readEditedFiles } from "./local-records";
import { type Unpacked, unzip } from "./unzip";

const MIB = 1024 * 1024;
const UNPACK_LIMITS = { bytes: 32 * MIB, files: 2_000 };
const DOWNLOAD_LIMIT_BYTES = 64 * MIB;

/** Fission keeps no name for code that is not a zip. */
const BARE_FILE_NAME = "source";

export interface SourceFile {
  readonly path: string;
  readonly bytes: Buffer;
  readonly binary: boolean;
}

export interface Source {
  readonly package?: string;
  readonly files: SourceFile[];
  /** How many files the cap left out. */
  readonly omitted: number;
  /** The URL or image of code that the cluster does not hold. It is never fetched. */
  readonly location?: string;
  /** Why files are missing, for a person. */
  readonly notice?: string;
}

export async function readSource(session: Session, fn: FissionFunction): Promise<Source> {
  const fissionPackage = await findPackage(session, fn);
  if (!fissionPackage) return elsewhere("container image", containerImageOf(fn)!);
  const { name } = fissionPackage.metadata;
  const edited = await readEditedFiles(session, name);
  if (!edited) return { package: name, ...(await readPackage(session, fissionPackage)) };
  const files = edited.map(({ path, base64 }) => sourceFile(path, Buffer.from(base64, "base64")));
  return { package: name, files, omitted: 0 };
}

function sourceFile(path: string, bytes: Buffer): SourceFile {
  return { path, bytes, binary: bytes.includes(0) || !isUtf8(bytes) };
}

async function readPackage(session: Session, { metadata, spec }: FissionPackage): Promise<Source> {
  // The deployment of a Package that has a source is the build's output.
  const archive = [spec.source, spec.deployment].find((candidate) => candidate && holdsCode(candidate));
  if (!archive) return { files: [], omitted: 0, notice: `Package "${metadata.name}" holds no code.` };
  if (archive.oci) return elsewhere("OCI image", archive.oci.image);

  let bytes: Buffer | undefined = Buffer.from(archive.literal ?? "", "base64");
  if (!archive.literal && archive.url) {
    const id = storageId(archive.url);
    if (!id) return elsewhere("archive at", withoutCredentials(archive.url));
    bytes = await download(session.cluster, id, { ...session, maxBytes: DOWNLOAD_LIMIT_BYTES });
  }
  if (!bytes) {
    throw new UserError(
      `The archive of Package "${metadata.name}" is over the viewer's cap of ${DOWNLOAD_LIMIT_BYTES / MIB} MiB. Read the code in its project.`,
    );
  }

  const { files, omitted } = await unpack(bytes).catch((error) => {
    throw new UserError(`Cannot unpack Package "${metadata.name}": ${messageOf(error)}. Deploy the code again.`);
  });
  const cap = `${UNPACK_LIMITS.bytes / MIB} MiB and ${UNPACK_LIMITS.files} files`;
  return {
    files: files.map(({ path, bytes }) => sourceFile(path, bytes)),
    omitted,
    notice:
      omitted > 0
        ? `${omitted} of ${omitted + files.length} files left out: the viewer unpacks up to ${cap}.`
        : undefined,
  };
}

async function unpack(bytes: Buffer): Promise<Unpacked> {
  if (isZip(bytes)) return unzip(bytes, UNPACK_LIMITS);
  if (bytes.length > UNPACK_LIMITS.bytes) return { files: [], omitted: 1 };
  return { files: [{ path: BARE_FILE_NAME, bytes, mode: 0 }], omitted: 0 };
}

/** Fission's webhook fills an absent archive with an empty object. */
export function holdsCode(archive: ArchiveSpec): boolean {
  return Boolean(archive.oci || archive.literal || archive.url);
}

function elsewhere(what: string, location: string): Source {
  return { files: [], omitted: 0, location, notice: `The code is not in the cluster. It is the ${what} ${location}` };
}

/** A presigned link carries its key in the query. */
function withoutCredentials(url: string): string {
  return url.replace(/\/\/[^/]*@/, "//").replace(/\?.*/s, "?…");
}
