/** The versions of a uv.lock or a poetry.lock, as pip's constraints. */
import path from "node:path";
import * as z from "zod";
import type { Reading } from "../reading";
import type { PythonProject } from "./project";
import { normalize, type Requirement } from "./requirement";
import { readToml } from "./toml";

const text = z.string().optional();
const uvEdges = z.array(z.object({ name: z.string() }));
const schema = z.object({
  package: z
    .array(
      z.object({
        name: z.string().transform(normalize),
        version: text,
        source: z.object({ registry: text, type: text }).optional(),
        dependencies: z.union([uvEdges, z.record(z.string(), z.unknown())]).optional(),
        "optional-dependencies": z.record(z.string(), uvEdges).optional(),
        "resolution-markers": z.array(z.string()).optional(),
        markers: z.union([z.string(), z.object({ main: text })]).optional(),
      }),
    )
    .default([]),
});

type Locked = z.infer<typeof schema>["package"][number];

function neighboursOf({ dependencies = [], "optional-dependencies": optional = {} }: Locked): string[] {
  const ofExtras = Object.values(optional).flat();
  const own = Array.isArray(dependencies) ? dependencies.map(({ name }) => name) : Object.keys(dependencies);
  return [...own, ...ofExtras.map(({ name }) => name)].map(normalize);
}

function isFromIndex({ source }: Locked): boolean {
  return !source || source.registry !== undefined || source.type === "legacy";
}

function markerOf({ markers, "resolution-markers": forks }: Locked): string | undefined {
  return forks?.map((fork) => `(${fork})`).join(" or ") ?? (typeof markers === "object" ? markers.main : markers);
}

/** The locked versions of `names` and of all that they need. Undefined if the project has no lock. */
export function lockedVersions(
  project: PythonProject,
  names: readonly string[],
  reading: Reading,
): Requirement[] | undefined {
  const packages = (
    readToml(path.join(project.root.directory, "uv.lock"), schema, reading) ??
    readToml(path.join(project.directory, "poetry.lock"), schema, reading)
  )?.package;
  if (!packages) return undefined;
  // Only these, so that a change of a development tool builds nothing.
  const reached = new Set(names);
  const locked: Requirement[] = [];
  for (const name of reached) {
    const versions = packages.filter((each) => each.name === name);
    for (const each of versions) {
      neighboursOf(each).forEach((neighbour) => reached.add(neighbour));
      const marker = versions.length > 1 ? markerOf(each) : undefined;
      if (!isFromIndex(each) || !each.version || (versions.length > 1 && !marker)) continue;
      locked.push({ name, extras: [], versions: `==${each.version}`, marker });
    }
  }
  return locked;
}
