import type { Package } from "../package";
import { warn } from "./warnings";

const warned = new WeakSet<Package>();

/** Not an error, since the code may need nothing that the image lacks. */
export function warnOfMissingLock(fissionPackage: Package): void {
  const { localCode: code, hasOwnBuild } = fissionPackage;
  if (!code?.conventions.lockFile || !code.needsBuild || hasOwnBuild || warned.has(fissionPackage)) return;
  const { name, manifest, command } = code.conventions.lockFile;
  if (!code.paths?.includes(manifest) || code.paths.includes(name)) return;
  warned.add(fissionPackage);
  warn(
    fissionPackage,
    undefined,
    "no-lock-file",
    `The code has a ${manifest} but no ${name}, so Fission's builder will install nothing. Run \`${command}\` and ship the file, or set build: false.`,
  );
}
