import path from "node:path";
import * as z from "zod";
import { UserError } from "../../../base/user-error";
import { readToml } from "../../data-files";
import type { Reading } from "../../reading";
import { holds, type Pod } from "../markers";
import { listedUnder, poetryDependencies, poetryRequirements, suitsPython } from "../poetry";
import { accepts, indexAt, normalize, type Requirement, type Source } from "../requirement";
import { type Lock, reach, StaleLock } from "./lock";

const text = z.string().optional();
const files = z.array(z.object({ file: z.string(), hash: text }));
const schema = z.object({
  package: z
    .array(
      z.object({
        name: z.string().transform(normalize),
        version: z.string(),
        "python-versions": text,
        groups: z.array(z.string()).default(["main"]),
        markers: z.union([z.string(), z.object({ main: text })]).optional(),
        files: files.optional(),
        dependencies: poetryDependencies.default({}),
        extras: z.record(z.string(), z.array(z.string())).optional(),
        source: z
          .object({ type: z.string(), url: z.string(), resolved_reference: text, subdirectory: text })
          .optional(),
      }),
    )
    .default([]),
  /** Older locks have the files here. */
  metadata: z.object({ "python-versions": text, files: z.record(z.string(), files).optional() }).optional(),
});

type Package = z.infer<typeof schema>["package"][number];

function sourceOf({ name, source }: Package, file: string): Source | undefined {
  if (!source) return undefined;
  const { type, url, resolved_reference: revision, subdirectory } = source;
  if (type === "legacy") return indexAt(url);
  if (type === "url") return { type, url, subdirectory };
  if (type === "git") return { type, url, revision, subdirectory };
  if (type === "directory" || type === "file")
    return { type: "path", diskPath: path.resolve(path.dirname(file), url), subdirectory };
  throw new UserError(`${file} has ${name} from an unknown kind of source, "${type}".`);
}

/** It does not hold the project itself, so `declared` gives that one's dependencies. */
export function readPoetryLock(
  file: string,
  declared: (pod: Pod) => Requirement[],
  reading: Reading,
): Lock | undefined {
  const data = readToml(file, schema, reading);
  if (!data) return undefined;
  const { package: packages, metadata } = data;

  const requirementOf = (pkg: Package, extras: string[] = []): Requirement => ({
    ...{ name: pkg.name, extras, versions: `==${pkg.version}`, source: sourceOf(pkg, file) },
    files: (pkg.files ?? listedUnder(metadata?.files, pkg.name)).map(({ file, hash }) => ({ name: file, hash })),
  });
  const isFor = ({ groups, markers }: Package, pod: Pod): boolean =>
    groups.includes("main") && holds(typeof markers === "object" ? markers.main : markers, pod);

  const needed = (pod: Pod): Requirement[] => {
    const follow = ({ name, versions, extras }: Requirement): [Package, readonly string[]] => {
      const named = packages.filter((pkg) => pkg.name === name);
      const fits = (pkg: Package): boolean =>
        isFor(pkg, pod) && suitsPython(pkg["python-versions"], pod) && accepts(versions, pkg.version);
      // They are in the order of their versions.
      const found = named.length > 1 ? named.findLast(fits) : named[0];
      if (!found) throw new StaleLock(name);
      return [found, extras];
    };
    const edgesOf = (pkg: Package, extra: string): Requirement[] => {
      const wanted = listedUnder(pkg.extras, extra).map((line) => normalize(/^[\w.-]*/.exec(line)![0]));
      return poetryRequirements(pkg.dependencies, { pod, directory: ".", extra, wanted });
    };
    return reach({ roots: declared(pod), follow, edgesOf }).map(([pkg, extras]) => requirementOf(pkg, extras));
  };
  return {
    ...{ file, command: "poetry lock", needed },
    suits: (pod) => suitsPython(metadata?.["python-versions"], pod),
    all: (pod) => packages.filter((pkg) => isFor(pkg, pod)).map((pkg) => requirementOf(pkg)),
  };
}
