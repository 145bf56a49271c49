/** What is probably wrong with a Package's files, in any language. */
import { shadowedModules } from "../fission/code/python-modules";
import { findCredentials } from "./credentials";
import type { CodeFacts } from "./reader";
import type { Reading } from "./reading";

export function noteMistakes(
  { content, conventions, needsBuild, paths = [], reader }: CodeFacts,
  isAdapted: boolean,
  { notify }: Reading,
): void {
  const credentials = findCredentials(content, paths);
  if (credentials.length > 0) {
    const message =
      `The code seems to hold credentials: ${credentials.slice(0, 5).join(", ")}. ` +
      "Anyone who can read Packages or the state can read them. Exclude them, and use secretEnv or secrets.";
    notify("credentials-in-package", message);
  }
  const shadowed = shadowedModules(conventions, paths, isAdapted);
  if (shadowed.length > 0) {
    const message = `The runtime has its own ${shadowed.join(", ")}, which Python loads instead of the code's. Rename the code's.`;
    notify("shadowed-module", message);
  }
  const lock = needsBuild && !reader.hasOwnBuild ? conventions.lockFile : undefined;
  if (lock && paths.includes(lock.manifest) && !paths.includes(lock.name)) {
    const message = `The code has a ${lock.manifest} but no ${lock.name}, so Fission's builder will install nothing. Run \`${lock.command}\` and ship the file, or set build: false.`;
    notify("no-lock-file", message);
  }
}
