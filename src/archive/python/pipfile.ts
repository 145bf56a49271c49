/** Pipenv's Pipfile and its lock, which write a dependency in the same way. */
import path from "node:path";
import * as z from "zod";
import type { Reading } from "../reading";
import type { Declaration, Index } from "./declaration";
import type { Lock } from "./locks/lock";
import { holds, type Pod } from "./markers";
import { indexAt, normalize, type Requirement, type Source, sourceAt } from "./requirement";
import { readJson, readToml } from "../data-files";

export const PIPFILE = "Pipfile";

const [text, texts] = [z.string().optional(), z.array(z.string()).optional()];
const entry = z.looseObject({
  ...{ version: text, extras: texts, markers: text, hashes: texts },
  ...{ index: text, path: text, file: text, git: text, ref: text, subdirectory: text },
});
const entries = z.record(z.string(), z.union([z.string(), entry])).default({});
const sources = z.array(z.object({ name: text, url: z.string() })).default([]);
const schema = z.object({ source: sources, packages: entries });
const lockSchema = z.object({ _meta: z.object({ sources }), default: entries });

type Entry = z.infer<typeof entry>;

/** A marker's variable may be a key of its own, as in `sys_platform = "== 'win32'"`. */
const VARIABLE = /^(os|sys|platform|python|implementation)_/;

function sourceOf(entry: Entry, indexes: readonly Index[], directory: string): Source | undefined {
  const { git, ref, subdirectory, index, path: local = entry.file } = entry;
  const url = git ? `git+${git.replace(/^git\+/, "")}${ref ? `@${ref}` : ""}` : local;
  if (url) return sourceAt(subdirectory ? `${url}#subdirectory=${subdirectory}` : url, directory);
  // Pipenv asks only the first, unless an entry names another.
  return indexAt((indexes.find(({ name }) => name === index) ?? indexes[0])?.url);
}

function requirementsIn(table: z.infer<typeof entries>, indexes: Index[], directory: string, pod: Pod): Requirement[] {
  return Object.entries(table).flatMap(([name, value]) => {
    const entry: Entry = typeof value === "string" ? { version: value } : value;
    const conditions = Object.entries(entry).flatMap(([key, test]) => (VARIABLE.test(key) ? key + String(test) : []));
    if (![entry.markers, ...conditions].every((marker) => holds(marker, pod))) return [];
    return {
      name: normalize(name),
      extras: entry.extras?.map(normalize) ?? [],
      versions: (entry.version ?? "").replace(/^\*$|\s/g, "").replace(/^\d/, "==$&"),
      source: sourceOf(entry, indexes, directory),
      files: entry.hashes?.map((hash) => ({ name: "", hash })),
    };
  });
}

/** Undefined if there is no such file. */
export function readPipfile(file: string, reading: Reading): Declaration | undefined {
  const data = readToml(file, schema, reading);
  if (!data) return undefined;
  const directory = path.dirname(file);
  const lock = (): Lock | undefined => {
    const locked = readJson(`${file}.lock`, lockSchema, reading);
    if (!locked) return undefined;
    const all = (pod: Pod): Requirement[] => requirementsIn(locked.default, locked._meta.sources, directory, pod);
    return { file: `${file}.lock`, command: "pipenv lock", suits: () => true, needed: all, all };
  };
  return {
    ...{ file, directory, lock, indexes: data.source.filter(({ url }) => indexAt(url)) },
    requirements: (pod) => requirementsIn(data.packages, data.source, directory, pod),
    ...{ overrides: () => [], constraints: () => [], isOverruled: () => false },
  };
}
