/** Which of a bundle's externals the builder installs, and at which versions. */
import { isBuiltin } from "node:module";
import { UserError } from "../../base/user-error";
import { FOREIGN_PROTOCOL, LOCAL_PATH } from "../npm/manifest";
import type { Wanted } from "../npm/package-lock";
import { type Reading, some } from "../reading";
import { packageNamed } from "./inputs";
import type { Surroundings } from "./surroundings";

export interface External extends Wanted {
  /** What to ask npm for, if no lock has it. */
  readonly unlocked: string;
}

function matches(pattern: string, name: string): boolean {
  const [start = "", end] = packageNamed(pattern).split("*");
  return end === undefined ? name === start : name.startsWith(start) && name.endsWith(end);
}

function versionOf(name: string, surroundings: Surroundings): string {
  const [{ range }, installed] = [surroundings.declared.get(name)!, surroundings.installed(name)?.version];
  // What runs on this machine is what was tested.
  if (installed && /^([^:/]*|catalog:.*)$/.test(range) && !LOCAL_PATH.test(range)) return installed;
  if (!FOREIGN_PROTOCOL.test(range) && !LOCAL_PATH.test(range)) return range;
  throw new UserError(
    `Fission's builder cannot install "${name}": "${range}". Remove it from external, so that it is bundled.`,
  );
}

export function externalsToInstall(
  external: readonly string[],
  imports: readonly { path: string; kind: string }[],
  surroundings: Surroundings,
  { notify }: Reading,
): External[] {
  if (external.length === 0) return [];
  const { declared } = surroundings;
  const isExternal = (name: string): boolean => external.some((pattern) => matches(pattern, name));
  const wanted = new Set([...declared.keys()].filter(isExternal));
  for (const name of wanted) surroundings.peersOf(name).forEach((peer) => wanted.add(peer));

  // An import is loaded with the bundle. A `require` of what this machine lacks too is one that never runs.
  const loaded = imports
    .filter(({ path }) => !isBuiltin(path) && !/^[./]/.test(path))
    .map(({ path, kind }) => ({ name: packageNamed(path), kind }))
    .filter(({ name, kind }) => kind === "import-statement" || (isExternal(name) && surroundings.installed(name)));
  const missing = [...new Set(loaded.map(({ name }) => name))].filter((name) => !declared.has(name));
  if (missing.length > 0) {
    const message = `The bundle imports ${some(missing)}, which nothing installs. List each under dependencies in package.json, or remove it from external.`;
    notify("not-installed", message);
  }
  return [...wanted]
    .sort()
    .map((alias) => ({ alias, ...declared.get(alias)!, unlocked: versionOf(alias, surroundings) }));
}
