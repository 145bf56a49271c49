/** A package-lock.json of just some dependencies, from whichever lock their project has. The builder runs npm. */
import fs from "node:fs";
import path from "node:path";
import { UserError } from "../../base/user-error";
import { type ArchiveFile, textFile } from "../files";
import { type Reading, some } from "../reading";
import { ancestorsOf, pathFrom } from "../text";
import type { Edge, LockedPackage, NpmLock } from "./locks/lock";
import { readNpmLock } from "./locks/npm";
import { readPnpmLock } from "./locks/pnpm";
import { readYarnLock } from "./locks/yarn";
import { readManifest } from "./manifest";

export const PACKAGE_LOCK = "package-lock.json";

const READERS = {
  "npm-shrinkwrap.json": readNpmLock,
  "pnpm-lock.yaml": readPnpmLock,
  "yarn.lock": readYarnLock,
  [PACKAGE_LOCK]: readNpmLock,
};
const PLACE_LIMIT = 20_000;

/** A dependency, as the package.json in `folder` lists it. */
export interface Wanted {
  readonly folder: string;
  readonly alias: string;
  readonly range: string;
  readonly isOptional?: boolean;
}

/** The nearest. Of several in one folder, that of the `packageManager`, and else npm's. */
export function lockFileFor(folder: string): string | undefined {
  for (const each of ancestorsOf(folder)) {
    const names = Object.keys(READERS).filter((name) => fs.existsSync(path.join(each, name)));
    if (names.length === 0) continue;
    const [manager] = (readManifest(path.join(each, "package.json")).packageManager ?? "npm").split("@");
    return path.join(each, names.find((name) => name.startsWith(manager!)) ?? names.at(-1)!);
  }
  return undefined;
}

/** Those of `wanted` that their projects' locks have. */
export function lockedEdges(wanted: readonly Wanted[], reading: Reading): Edge[] {
  const locks = new Map<string, NpmLock | undefined>();
  const [edges, lacking]: [Edge[], string[]] = [[], []];
  for (const { folder, alias, range, isOptional } of wanted) {
    const file = lockFileFor(folder);
    if (!file) continue;
    if (!locks.has(file)) locks.set(file, READERS[path.basename(file) as keyof typeof READERS](file, reading));
    const to = locks.get(file)?.find(folder, alias, range);
    if (to) edges.push({ alias, to, isOptional });
    else lacking.push(alias);
  }
  if (lacking.length > 0) {
    const files = [...locks.keys()].map((file) => pathFrom(reading.base, file));
    const message = `${some(files)} does not cover ${some(lacking)}, so what that needs is resolved again. Install the project, to lock it.`;
    reading.notify("no-lock-file", message);
  }
  return edges;
}

/** What makes npm take exactly this package. */
export function specOf({ alias, to: { name, version, url } }: Edge): string {
  return url ?? (name === alias ? version : `npm:${name}@${version}`);
}

function listsOf(edges: readonly Edge[]): object {
  const listOf = (isOptional: boolean): object | undefined => {
    const listed = edges.filter((edge) => Boolean(edge.isOptional) === isOptional);
    return listed.length > 0 ? Object.fromEntries(listed.map((edge) => [edge.alias, specOf(edge)])) : undefined;
  };
  return { dependencies: listOf(false), optionalDependencies: listOf(true) };
}

/** Each package's folders: at the top, unless one of its name would be found before it. */
function layOut(roots: readonly Edge[]): Map<string, LockedPackage> {
  const places = new Map(roots.map(({ alias, to }) => [`node_modules/${alias}`, to]));
  for (const [place, pkg] of places) {
    for (const { alias, to } of pkg.edges()) {
      const parts = `/${place}`.split("/node_modules/");
      const candidates = parts.map((_, index) =>
        [...parts.slice(0, parts.length - index), alias].join("/node_modules/").slice(1),
      );
      const found = candidates.find((each) => places.has(each));
      if (!found) places.set(candidates.at(-1)!, to);
      else if (specOf({ alias, to: places.get(found)! }) !== specOf({ alias, to })) places.set(candidates[0]!, to);
    }
    if (places.size > PLACE_LIMIT) throw new UserError(`the lock asks for more than ${PLACE_LIMIT} packages.`);
  }
  return places;
}

/** `manifest` has the lists of the package.json beside it. */
export function packageLockOf(roots: readonly Edge[], manifest: object): ArchiveFile {
  const required = new Set(roots.flatMap(({ to, isOptional }) => (isOptional ? [] : to)));
  for (const pkg of required) for (const { to, isOptional } of pkg.edges()) if (!isOptional) required.add(to);
  const identityOf = ({ name, version }: LockedPackage): string => `${name}@${version}`;
  const needed = new Set([...required].map(identityOf));
  const entries = [...layOut(roots)].map(([place, pkg]): [string, object] => {
    const { name, version, url: resolved, integrity, os, cpu, libc } = pkg;
    const optional = !needed.has(identityOf(pkg)) || undefined;
    // Only npm's own lock says which have a script. With this it looks for itself.
    return [
      place,
      { name, version, resolved, integrity, os, cpu, libc, optional, hasInstallScript: true, ...listsOf(pkg.edges()) },
    ];
  });
  const packages = { "": manifest, ...Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1))) };
  return textFile(PACKAGE_LOCK, `${JSON.stringify({ lockfileVersion: 3, requires: true, packages }, null, 1)}\n`);
}
