import path from "node:path";
import type { ArchiveFile } from "./files";
import { readStart } from "./source";

const CREDENTIAL_FILE =
  /^(\.env(\..+)?|\.netrc|\.pgpass|\.pypirc|\.git-credentials|credentials(\.json)?|kubeconfig|.+\.(p12|pfx|jks|tfstate|tfvars))$/;
/** A key's header and the start of its body: libraries that parse keys hold the header alone. */
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\[nr])+([A-Za-z0-9+/]{40}|Proc-Type)/;
const NPM_TOKEN = /_(authToken|auth|password)\s*=\s*[^\s$]/;
const SCANNED_BYTES = 16_384;

/** The paths of files that look like private keys or credentials, by name or by how they start. */
export function findCredentials(files: readonly ArchiveFile[]): string[] {
  const isSuspect = (file: ArchiveFile): boolean => {
    const name = path.posix.basename(file.path);
    if (CREDENTIAL_FILE.test(name)) return true;
    const start = "text" in file ? file.text : readStart(file.diskPath, Math.min(file.size, SCANNED_BYTES)).toString();
    return (name === ".npmrc" ? NPM_TOKEN : PRIVATE_KEY).test(start);
  };
  return files.filter(isSuspect).map((file) => file.path);
}
