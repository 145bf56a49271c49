/** What is probably wrong with a Package's files. None of it is sure to fail, so these are warnings. */
import type { Construct } from "constructs";
import { findCredentials } from "../../src/archive/credentials";
import { shadowedModules } from "../../src/fission/python-modules";
import { warn } from "../checks/warnings";
import type { BuildOptions } from "../package";
import type { LocalCode } from "./local-code";

export function warnOfMistakes(
  construct: Construct,
  code: LocalCode,
  { silenceWarnings, buildCommand }: BuildOptions,
): void {
  const { content, conventions, needsBuild, paths = [] } = code;
  const credentials = findCredentials(content, paths);
  if (credentials.length > 0) {
    const message =
      `The code seems to hold credentials: ${credentials.slice(0, 5).join(", ")}. ` +
      "Anyone who can read Packages or the state can read them. Exclude them, and use secretEnv or secrets.";
    warn(construct, silenceWarnings, "credentials-in-package", message);
  }
  const shadowed = shadowedModules(conventions, paths);
  if (shadowed.length > 0) {
    const message = `The runtime has its own ${shadowed.join(", ")}, which Python loads instead of the code's. Rename the code's.`;
    warn(construct, silenceWarnings, "shadowed-module", message);
  }
  const lock = needsBuild && buildCommand === undefined ? conventions.lockFile : undefined;
  if (lock && paths.includes(lock.manifest) && !paths.includes(lock.name)) {
    const message = `The code has a ${lock.manifest} but no ${lock.name}, so Fission's builder will install nothing. Run \`${lock.command}\` and ship the file, or set build: false.`;
    warn(construct, silenceWarnings, "no-lock-file", message);
  }
}
