import path from "node:path";
import * as z from "zod";
import { readJson } from "../../data-files";
import type { Reading } from "../../reading";
import { pathFrom } from "../../text";
import { edgesFrom, type LockedPackage, memoized, type NpmLock, refuse } from "./lock";

const text = z.string().optional();
const texts = z.union([z.array(z.string()), z.string().transform((each) => [each])]).optional();
const ranges = z.record(z.string(), z.string()).optional();
const entry = z.object({
  ...{ name: text, version: text, resolved: text, integrity: text, os: texts, cpu: texts, libc: texts },
  ...{ link: z.boolean().optional(), inBundle: z.boolean().optional() },
  ...{ dependencies: ranges, optionalDependencies: ranges, peerDependencies: ranges },
  peerDependenciesMeta: z.record(z.string(), z.object({ optional: z.boolean().optional() })).optional(),
});
/** The lock of npm 6 has no `packages`. */
const schema = z.object({ packages: z.record(z.string(), entry).default({}) });

const REGISTRY_TARBALL = /\/(-|download)\/.*\d/;

export function readNpmLock(file: string, reading: Reading): NpmLock | undefined {
  const { packages } = readJson(file, schema, reading) ?? {};
  if (!packages) return undefined;

  /** As Node looks for it. */
  const lookUp = (from: string, alias: string): LockedPackage | undefined => {
    const place = path.posix.join(from, "node_modules", alias);
    if (Object.hasOwn(packages, place)) return packages[place]!.inBundle ? undefined : at(place);
    return from === "." ? undefined : lookUp(path.posix.dirname(from), alias);
  };
  const at = memoized((place): LockedPackage => {
    const { name = place.split("node_modules/").at(-1)!, version = "", resolved, link, ...rest } = packages[place]!;
    if (link || resolved?.startsWith("file:")) refuse(file, name, "from a folder or a file of this machine");
    // An optional peer is there only if something else needs it.
    const peers = Object.entries(rest.peerDependencies ?? {}).filter(
      ([peer]) => !rest.peerDependenciesMeta?.[peer]?.optional,
    );
    const lists = { ...rest, dependencies: { ...Object.fromEntries(peers), ...rest.dependencies } };
    const { integrity, os, cpu, libc } = rest;
    const url = resolved && !REGISTRY_TARBALL.test(resolved) ? resolved : undefined;
    return {
      name,
      version,
      url,
      integrity,
      os,
      cpu,
      libc,
      edges: () => edgesFrom(lists, (alias) => lookUp(place, alias)),
    };
  });
  return {
    file,
    find: (folder, alias) => {
      const place = pathFrom(path.dirname(file), folder);
      return Object.hasOwn(packages, place === "." ? "" : place) ? lookUp(place, alias) : undefined;
    },
  };
}
