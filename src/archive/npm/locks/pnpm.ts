import path from "node:path";
import * as z from "zod";
import { readYaml } from "../../data-files";
import type { Reading } from "../../reading";
import { pathFrom } from "../../text";
import { edgesFrom, type LockedPackage, memoized, type NpmLock, refuse } from "./lock";

const [text, texts] = [z.coerce.string().optional(), z.array(z.string()).optional()];
const references = z.record(z.string(), z.coerce.string()).optional();
const chosen = z.record(z.string(), z.union([z.object({ version: z.coerce.string() }), z.coerce.string()])).optional();
const importer = z.object({ dependencies: chosen, optionalDependencies: chosen, devDependencies: chosen });
const snapshot = z.object({ dependencies: references, optionalDependencies: references });
const schema = importer.extend({
  importers: z.record(z.string(), importer).optional(),
  packages: z
    .record(
      z.string(),
      snapshot.extend({
        ...{ name: text, version: text, os: texts, cpu: texts, libc: texts, patched: z.boolean().optional() },
        resolution: z.object({ integrity: text, tarball: text, repo: text, commit: text, directory: text, path: text }),
      }),
    )
    .default({}),
  /** From format 9 on, these have the dependencies, once for each set of peers. */
  snapshots: z.record(z.string(), snapshot).optional(),
});

export function readPnpmLock(file: string, reading: Reading): NpmLock | undefined {
  const data = readYaml(file, schema, reading);
  if (!data) return undefined;
  const { packages, snapshots = packages, importers = { ".": data } } = data;

  const follow = (alias: string, reference: string): LockedPackage | undefined => {
    if (reference.startsWith("link:")) refuse(file, alias, "from a folder of this machine");
    const keys = [`${alias}@${reference}`, `/${alias}@${reference}`, reference];
    const key = keys.find((each) => Object.hasOwn(snapshots, each));
    return key === undefined ? undefined : at(key);
  };
  const at = memoized((key): LockedPackage => {
    const [, named = key, numbered = ""] = /^\/?(@?[^@]+)@([^(]*)/.exec(key) ?? [];
    const found = packages[key] ?? packages[key.replace(/\(.*/, "")]!;
    const { name = named, version = numbered, resolution, os, cpu, libc } = found;
    const { integrity, tarball, repo, commit } = resolution;
    if (found.patched || /^[^(]*\(patch_hash=/.test(key)) refuse(file, name, "with a patch");
    if (resolution.directory || tarball?.startsWith("file:"))
      refuse(file, name, "from a folder or a file of this machine");
    if (resolution.path) refuse(file, name, "from a folder of a repository");
    // A package from a registry is known by its version.
    const url = repo ? `git+${repo.replace(/^git\+/, "")}#${commit}` : /^\d/.test(numbered) ? undefined : tarball;
    return { name, version, url, integrity, os, cpu, libc, edges: () => edgesFrom(snapshots[key]!, follow) };
  });
  return {
    file,
    find: (folder, alias) => {
      const own = importers[pathFrom(path.dirname(file), folder)];
      const found = { ...own?.devDependencies, ...own?.dependencies, ...own?.optionalDependencies }[alias];
      return found === undefined ? undefined : follow(alias, typeof found === "string" ? found : found.version);
    },
  };
}
