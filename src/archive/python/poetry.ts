/** The table `tool.poetry.dependencies`, which is older than PEP 621. */
import path from "node:path";
import * as z from "zod";
import { normalize, type Requirement } from "./requirement";

const text = z.string().optional();
const detailed = z.object({
  ...{ version: text, python: text, platform: text, markers: text },
  ...{ path: text, url: text, git: text, rev: text, tag: text, branch: text },
  extras: z.array(z.string()).optional(),
  optional: z.boolean().optional(),
});
export const poetryDependencies = z.record(z.string(), z.union([z.string(), detailed, z.array(detailed)]));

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

/** pip has no "or", so the last alternative stands for all. */
function allBounds(constraints: string = "*"): string[] {
  const parts =
    constraints
      .split("|")
      .at(-1)!
      .match(/[\^~<>=!]*\s*[\w*][^\s,]*/g) ?? [];
  return parts.flatMap((part) => boundsOf(part.trim()));
}

function markerOf({ python, platform, markers }: z.infer<typeof detailed>): string | undefined {
  const ofPython = allBounds(python).map((bound) => bound.replace(/^([<>=!~]+)(.*)/, 'python_version $1 "$2"'));
  const all = [...ofPython, platform && `sys_platform == "${platform}"`, markers && `(${markers})`];
  return all.filter(Boolean).join(" and ") || undefined;
}

export function poetryRequirements(table: z.infer<typeof poetryDependencies>, directory: string): Requirement[] {
  return Object.entries(table).flatMap(([name, value]) => {
    const variants = typeof value === "string" ? [{ version: value }] : [value].flat();
    return variants.flatMap((variant: z.infer<typeof detailed>) => {
      if (name === "python" || variant.optional) return [];
      const revision = variant.rev ?? variant.tag ?? variant.branch;
      return {
        name: normalize(name),
        extras: variant.extras ?? [],
        versions: allBounds(variant.version).join(","),
        url: variant.git ? `git+${variant.git}${revision ? `@${revision}` : ""}` : variant.url,
        diskPath: variant.path && path.resolve(directory, variant.path),
        marker: markerOf(variant),
      };
    });
  });
}
