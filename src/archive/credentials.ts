import path from "node:path";
import { type ArchiveFile, contentOf } from "./files";
import { readStart, type SourceFiles } from "./source";

const CREDENTIAL_FILE =
  /^(\.env(\..+)?|\.netrc|\.pgpass|\.pypirc|\.git-credentials|credentials(\.json)?|kubeconfig|.+\.(p12|pfx|jks|tfstate|tfvars))$/;
/** A key's header and the start of its body: libraries that parse keys hold the header alone. */
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\[nr])+([A-Za-z0-9+/]{40}|Proc-Type)/;
const NPM_TOKEN = /_(authToken|auth|password)\s*=\s*[^\s$]/;
const SCANNED_BYTES = 16_384;

/** Those of `paths` that look like private keys or credentials, by name or, outside a ready archive, by how they start. */
export function findCredentials({ files, packed }: SourceFiles, paths: readonly string[]): string[] {
  const holdsSecret = (file: ArchiveFile): boolean => {
    const start = "diskPath" in file ? readStart(file.diskPath, Math.min(file.size, SCANNED_BYTES)) : contentOf(file);
    return (path.posix.basename(file.path) === ".npmrc" ? NPM_TOKEN : PRIVATE_KEY).test(start.toString());
  };
  const byName = paths.filter((file) => CREDENTIAL_FILE.test(path.posix.basename(file)));
  const byContent = packed ? [] : files.filter(holdsSecret).map((file) => file.path);
  return [...new Set([...byName, ...byContent])];
}
