/** One dependency, as PEP 508 writes it, and where it comes from. */
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import type * as Pep440 from "@renovatebot/pep440";

export type Source =
  | { readonly type: "index"; readonly url: string }
  /** An index that is a folder of this machine. These are the distribution's files in it. */
  | { readonly type: "files"; readonly diskPaths: readonly string[] }
  | { readonly type: "url"; readonly url: string; readonly subdirectory?: string }
  | { readonly type: "git"; readonly url: string; readonly revision?: string; readonly subdirectory?: string }
  /** A project's folder, or one archive. */
  | { readonly type: "path"; readonly diskPath: string; readonly subdirectory?: string };

export interface Requirement {
  /** Normalized, as the extras are. */
  readonly name: string;
  readonly extras: readonly string[];
  /** As in `>=1,<2`, and empty for any. Poetry's alternatives are joined with `||`. */
  readonly versions: string;
  readonly marker?: string;
  /** Undefined for whichever index the installer is set to use. */
  readonly source?: Source;
  /** From a lock. */
  readonly files?: readonly LockedFile[];
}

export interface LockedFile {
  /** Empty if the lock does not say. */
  readonly name: string;
  /** As in `sha256:…`. */
  readonly hash?: string;
}

const FORM = /^([a-z\d][\w.-]*)\s*(?:\[([^\]]*)\])?\s*(?:@\s*(\S+?)(?=\s|$)|\(?([<>=!~][^;)]*)\)?)?\s*(?:;\s*(.+))?$/i;
const PUBLIC_INDEX = /^https?:\/\/pypi\.(python\.)?org\/simple\/?$/;

/** Loaded on first use, so that other apps do not pay for it. */
export const pep440 = (): typeof Pep440 => createRequire(__filename)("@renovatebot/pep440") as typeof Pep440;

export function normalize(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}

/** The public index is left to the installer, which may have a mirror of it. */
export function indexAt(url: string | undefined): Source | undefined {
  return url && !PUBLIC_INDEX.test(url) ? { type: "index", url } : undefined;
}

/** A URL as pip takes it. A relative one starts at `directory`. */
export function sourceAt(whole: string, directory: string): Source {
  const [url = "", fragment = ""] = whole.split("#");
  const subdirectory = new URLSearchParams(fragment).get("subdirectory") ?? undefined;
  const [, repository, revision] = /^git\+(\w+:\/\/[^/]*\/[^@]*)(?:@(.+))?$/.exec(url) ?? [];
  if (repository) return { type: "git", url: repository, revision, subdirectory };
  // The project's own folder, as Hatch and PDM write it.
  const local = url.replace(/^(\{root:uri\}|file:\/\/\/?\$\{PROJECT_ROOT\})/, ".");
  if (local.startsWith("file:///")) return { type: "path", diskPath: fileURLToPath(local), subdirectory };
  if (/^(?!file:)[\w+]{2,}:/.test(local)) return { type: "url", url: whole };
  return { type: "path", diskPath: path.resolve(directory, local.replace(/^file:/, "")), subdirectory };
}

export function parseRequirement(text: string, directory: string = "."): Requirement | undefined {
  const [, name, extras = "", url, versions = "", marker] = FORM.exec(text.trim()) ?? [];
  if (name === undefined) return undefined;
  return {
    name: normalize(name),
    extras: extras.match(/[\w.-]+/g)?.map(normalize) ?? [],
    versions: versions.replace(/\s/g, ""),
    marker,
    source: url ? sourceAt(url, directory) : undefined,
  };
}

/** What cannot be compared passes. */
export function accepts(versions: string, version: string): boolean {
  const { satisfies, valid, validRange } = pep440();
  const passes = (range: string): boolean => !validRange(range) || satisfies(version, range, { prereleases: true });
  return !valid(version) || versions.split("||").some(passes);
}

/** pip has no "or". Ranges that touch become one, and the highest then stands for all. */
export function asOneRange(versions: string): string {
  const alternatives = versions.split("||");
  const ranges = alternatives.map((each) => /^>=([\d.]+),<([\d.]+)$/.exec(each)?.slice(1) as [string, string]);
  if (alternatives.length === 1 || !ranges.every(Boolean)) return alternatives.at(-1)!;
  const { compare } = pep440();
  const [from, to] = ranges
    .sort(([a], [b]) => compare(a, b))
    .reduce(([from, to], next) => (compare(next[0], to) > 0 ? next : [from, compare(next[1], to) > 0 ? next[1] : to]));
  return `>=${from},<${to}`;
}

export function pinOf({ versions }: Requirement): string | undefined {
  return /^===?([^*,|]+)$/.exec(versions)?.[1];
}
