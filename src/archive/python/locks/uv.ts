import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { UserError } from "../../../base/user-error";
import { readToml } from "../../data-files";
import type { Reading } from "../../reading";
import { fullVersionOf, holds, type Pod } from "../markers";
import { listedUnder } from "../poetry";
import { accepts, indexAt, normalize, type Requirement, type Source } from "../requirement";
import { type Lock, reach, StaleLock } from "./lock";

const [text, texts] = [z.string().optional(), z.array(z.string()).optional()];
const name = z.string().transform(normalize);
const source = z.record(z.string(), z.string()).optional();
const edges = z.array(z.object({ name, version: text, source, marker: text, extra: texts }));
const archive = z.object({ url: text, path: text, filename: text, hash: text });
const schema = z.object({
  version: z.literal(1).optional(),
  "requires-python": text,
  "supported-markers": texts,
  package: z
    .array(
      z.object({
        ...{ name, version: text, source, "resolution-markers": texts },
        dependencies: edges.default([]),
        "optional-dependencies": z.record(z.string(), edges).optional(),
        sdist: archive.optional(),
        wheels: z.array(archive).default([]),
        metadata: z.object({ "requires-dist": z.array(z.object({ name, extras: texts })).optional() }).optional(),
      }),
    )
    .default([]),
});

type Package = z.infer<typeof schema>["package"][number];
type Edge = z.infer<typeof edges>[number];

const archivesOf = ({ sdist, wheels }: Package): z.infer<typeof archive>[] => [...(sdist ? [sdist] : []), ...wheels];

function sourceOf(pkg: Package, file: string): Source | undefined {
  const { registry, url, git, subdirectory, ...rest } = pkg.source ?? {};
  const onDisk = (...parts: string[]): string => path.resolve(path.dirname(file), ...parts);
  const local = rest.editable ?? rest.directory ?? rest.virtual ?? rest.path;
  if (local) return { type: "path", diskPath: onDisk(local) };
  if (url) return { type: "url", url, subdirectory };
  if (git) {
    const { searchParams, hash } = new URL(git);
    const place = { url: git.replace(/[?#].*/, ""), subdirectory: searchParams.get("subdirectory") ?? undefined };
    const other = ["lfs", "path"].find((key) => searchParams.has(key));
    if (!other) return { type: "git", revision: hash.slice(1), ...place };
    throw new UserError(
      `${file} takes ${pkg.name} from Git with "${other}", which cannot be shipped. Use a wheel of it.`,
    );
  }
  if (Object.keys(rest).length > 0)
    throw new UserError(`${file} has ${pkg.name} from an unknown kind of source, "${Object.keys(rest)[0]}".`);
  if (!registry || registry.includes("://")) return indexAt(registry);
  return { type: "files", diskPaths: archivesOf(pkg).map((each) => onDisk(registry, each.path ?? "")) };
}

/** The lock of a whole workspace, for its member `project`. */
export function readUvLock(file: string, project: string, reading: Reading): Lock | undefined {
  const data = readToml(file, schema, reading);
  if (!data) return undefined;
  const { package: packages, "requires-python": python = "", "supported-markers": supported } = data;
  const anyHolds = (markers: string[] | undefined, pod: Pod): boolean =>
    markers?.some((marker) => holds(marker, pod)) ?? true;

  const follow = (edge: Edge): [Package, string[]] => {
    const isMeant = (key: "name" | "version" | "source", pkg: Package): boolean =>
      !edge[key] || isDeepStrictEqual(edge[key], pkg[key]);
    const found = packages.find((pkg) => isMeant("name", pkg) && isMeant("version", pkg) && isMeant("source", pkg));
    if (!found) throw new StaleLock(edge.name);
    return [found, edge.extra?.map(normalize) ?? []];
  };
  const requirementOf = (pkg: Package, extras: string[] = []): Requirement => ({
    ...{ name: pkg.name, extras, versions: pkg.version ? `==${pkg.version}` : "", source: sourceOf(pkg, file) },
    files: archivesOf(pkg).map(({ url, path, filename, hash }) => ({ name: filename ?? url ?? path ?? "", hash })),
  });
  // An extra that its package lacks is on no edge, though the lock has considered it.
  const considered = packages.flatMap(({ metadata }) => metadata?.["requires-dist"] ?? []);
  const askedOf = ({ name }: Package): string[] =>
    considered.flatMap((each) => (each.name === name ? (each.extras ?? []) : [])).map(normalize);

  return {
    file,
    command: "uv lock",
    suits: (pod) => accepts(python.replace(/\s/g, ""), fullVersionOf(pod)) && anyHolds(supported, pod),
    needed: (pod) => {
      const edgesOf = (pkg: Package, extra: string): Edge[] =>
        (extra ? listedUnder(pkg["optional-dependencies"], extra) : pkg.dependencies).filter(({ marker }) =>
          holds(marker, pod),
        );
      return reach({ roots: [{ name: project }], follow, edgesOf })
        .filter(([pkg]) => pkg.name !== project)
        .map(([pkg, extras]) => requirementOf(pkg, pkg.metadata ? extras : [...new Set([...extras, ...askedOf(pkg)])]));
    },
    all: (pod) =>
      packages
        .filter((pkg) => anyHolds(pkg["resolution-markers"], pod) && (!pkg.source || "registry" in pkg.source))
        .map((pkg) => requirementOf(pkg)),
  };
}
