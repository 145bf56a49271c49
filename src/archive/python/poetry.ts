/** Poetry's own way to write a dependency, in `tool.poetry.dependencies` and in its lock. */
import path from "node:path";
import * as z from "zod";
import { fullVersionOf, holds, type Pod } from "./markers";
import { accepts, indexAt, normalize, type Requirement, type Source } from "./requirement";

const text = z.string().optional();
const detailed = z.object({
  ...{ version: text, python: text, platform: text, markers: text, source: text },
  ...{ path: text, file: text, url: text, git: text, rev: text, tag: text, branch: text, subdirectory: text },
  extras: z.array(z.string()).optional(),
  optional: z.boolean().optional(),
});
export const poetryDependencies = z.record(z.string(), z.union([z.string(), detailed, z.array(detailed)]));

type Variant = z.infer<typeof detailed>;
type Table = z.infer<typeof poetryDependencies>;

export interface PoetryContext {
  readonly pod: Pod;
  /** Where paths start. */
  readonly directory: string;
  readonly indexes?: readonly { readonly name?: string; readonly url?: string }[];
  /** The extra that is asked for, and the names that it lists. */
  readonly extra?: string;
  readonly wanted?: readonly string[];
}

/** `^1.2` and `~1.2` as two bounds, and a bare version as an exact one. */
function boundsOf(constraint: string): string[] {
  const [, operator = "", version = ""] = /^(\^|~(?!=)|[<>=!~]=?=?)?\s*(.*)$/.exec(constraint) ?? [];
  if (version === "*") return [];
  if (operator !== "^" && operator !== "~") return [`${/^=?$/.test(operator) ? "==" : operator}${version}`];
  const parts = (/^[\d.]*\d/.exec(version)?.[0] ?? "0").split(".").map(Number);
  const firstSet = parts.findIndex(Boolean);
  const last = operator === "~" ? Math.min(1, parts.length - 1) : firstSet < 0 ? parts.length - 1 : firstSet;
  return [`>=${version}`, `<${[...parts.slice(0, last), parts[last]! + 1].join(".")}`];
}

/** As a `Requirement` has them. */
export function versionsOf(constraints: string = "*"): string {
  const rangeOf = (alternative: string): string =>
    (alternative.match(/[\^~<>=!]*\s*[\w*][^\s,]*/g) ?? []).flatMap((part) => boundsOf(part.trim())).join(",");
  return constraints.split(/\|+/).map(rangeOf).join("||");
}

/** A bare `3.13` stands for each of its patch releases. */
export function suitsPython(constraints: string | undefined, pod: Pod): boolean {
  return accepts(versionsOf(constraints).replace(/([=!]=\d+\.\d+)(?=$|[,|])/g, "$1.*"), fullVersionOf(pod));
}

function sourceOf(variant: Variant, { directory, indexes = [] }: PoetryContext): Source | undefined {
  const { git, url, subdirectory, source, path: local = variant.file } = variant;
  if (git) return { type: "git", url: git, revision: variant.rev ?? variant.tag ?? variant.branch, subdirectory };
  if (url) return { type: "url", url, subdirectory };
  if (local) return { type: "path", diskPath: path.resolve(directory, local), subdirectory };
  return source ? indexAt(indexes.find(({ name }) => name?.toLowerCase() === source.toLowerCase())?.url) : undefined;
}

/** Those that apply in the pod. An optional one does only if it is `wanted`. */
export function poetryRequirements(table: Table, context: PoetryContext): Requirement[] {
  const { pod, extra, wanted = [] } = context;
  return Object.entries(table).flatMap(([name, value]) => {
    const applies = ({ optional, python, platform = "linux", markers }: Variant): boolean =>
      (!optional || wanted.includes(normalize(name))) &&
      suitsPython(python, pod) &&
      platform === "linux" &&
      holds(markers, pod, extra);
    const variants: Variant[] = typeof value === "string" ? [{ version: value }] : [value].flat();
    return (name === "python" ? [] : variants.filter(applies)).map((variant) => ({
      name: normalize(name),
      extras: variant.extras?.map(normalize) ?? [],
      versions: versionsOf(variant.version),
      source: sourceOf(variant, context),
    }));
  });
}

/** What a table of extras has under `extra`, however it spells that. */
export function listedUnder<T>(extras: Readonly<Record<string, readonly T[]>> | undefined, extra: string): T[] {
  return Object.entries(extras ?? {}).flatMap(([name, items]) => (normalize(name) === extra ? items : []));
}
