import path from "node:path";
import * as z from "zod";
import { readJson, readSyml } from "../../data-files";
import type { Reading } from "../../reading";
import { edgesFrom, type LockedPackage, memoized, type NpmLock, refuse } from "./lock";

const text = z.string().optional();
const ranges = z.record(z.string(), z.string()).optional();
/** Yarn 1 has `resolved`, and later ones `resolution`. */
const entry = z.object({
  ...{ version: text, resolved: text, resolution: text, integrity: text, conditions: text },
  ...{ dependencies: ranges, optionalDependencies: ranges },
  dependenciesMeta: z.record(z.string(), z.object({ optional: text })).optional(),
});
const schema = z.record(z.string(), entry);

type Entry = z.infer<typeof entry>;

const DESCRIPTOR = /^(@?[^@]+)@(.*)$/s;
const OWN_PATCH = /#(optional!|~)?builtin</;

/** Yarn 1 does not note a package's platform, so its name has to say. npm would install every platform's. */
function platformOf(name: string, { conditions, resolution }: Entry): Pick<LockedPackage, "os" | "cpu" | "libc"> {
  const noted = (key: string): string[] | undefined =>
    conditions?.match(new RegExp(`(?<=(?<!!)${key}=)\\w+`, "g")) ?? undefined;
  if (resolution) return { os: noted("os"), cpu: noted("cpu"), libc: noted("libc") };
  const [, os, cpu] = /\b(linux|darwin|win32|android|\w+bsd|sunos|aix|openharmony)(?:musl)?-(\w+)/.exec(name) ?? [];
  return os && cpu && /^(x64|arm|ia32|ppc|s390|riscv|loong|mips)/.test(cpu) ? { os: [os], cpu: [cpu] } : {};
}

export function readYarnLock(file: string, reading: Reading): NpmLock | undefined {
  const entries = readSyml(file, schema, reading);
  if (!entries) return undefined;
  const keys = new Map(Object.keys(entries).flatMap((key) => key.split(/,\s+/).map((each) => [each, key] as const)));
  const manifest = readJson(path.join(path.dirname(file), "package.json"), z.object({ resolutions: ranges }), reading);

  /** Yarn 1 has these in its lock, and later ones apply them as they read it. */
  const forced = (alias: string, range: string, parent?: LockedPackage): string | undefined => {
    const plain = (descriptor: string): string => descriptor.replaceAll("@npm:", "@").replace(/^\*\*\//, "");
    const parents = ["", ...(parent ? [`${parent.name}/`, `${parent.name}@${parent.version}/`] : [])];
    const meant = parents.flatMap((start) => [start + alias, plain(`${start}${alias}@${range}`)]);
    return Object.entries(manifest?.resolutions ?? {}).find(([pattern]) => meant.includes(plain(pattern)))?.[1];
  };
  const follow = (alias: string, range: string, parent?: LockedPackage): LockedPackage | undefined => {
    const wanted = (entries.__metadata && forced(alias, range, parent)) ?? range;
    if (wanted.startsWith("patch:") && !OWN_PATCH.test(wanted)) refuse(file, alias, "with a patch");
    if (/^(workspace|link|portal|file|exec):/.test(wanted))
      refuse(file, alias, "from a folder or a file of this machine");
    const key = keys.get(`${alias}@${wanted}`) ?? keys.get(`${alias}@npm:${wanted}`);
    return key === undefined ? undefined : at(entries[key]!.resolution ?? key)(key);
  };
  const at = memoized((identity) => {
    let made: LockedPackage | undefined;
    return (key: string): LockedPackage => (made ??= packageOf(identity, entries[key]!));
  });
  const packageOf = (identity: string, found: Entry): LockedPackage => {
    const [, alias = "", reference = ""] = DESCRIPTOR.exec(identity.split(/,\s+/)[0]!) ?? [];
    const name = /^npm:(@?[^@]+)@/.exec(reference)?.[1] ?? alias;
    if (reference.startsWith("workspace:")) refuse(file, name, "from a folder of this machine");
    const isFromRegistry = /^npm:|^[^:/]*$/.test(reference);
    const url = found.resolved ?? reference.replace(/^(git\+)?(.*)#commit=/, "git+$2#");
    const { dependencies = {}, dependenciesMeta = {} } = found;
    const marked = Object.entries(dependencies).filter(([each]) => dependenciesMeta[each]?.optional === "true");
    const lists = {
      dependencies,
      optionalDependencies: { ...found.optionalDependencies, ...Object.fromEntries(marked) },
    };
    const pkg: LockedPackage = {
      ...{ name, version: found.version ?? "", integrity: found.integrity, ...platformOf(name, found) },
      url: isFromRegistry ? undefined : url.startsWith("git") ? url : url.replace(/#.*/, ""),
      edges: () =>
        edgesFrom(
          lists,
          (each, range) => follow(each, range, pkg) ?? refuse(file, name, `but not its dependency ${each}@${range}`),
        ),
    };
    return pkg;
  };
  return { file, find: (_, alias, range) => follow(alias, range) };
}
