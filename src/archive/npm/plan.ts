/** What makes npm install a package.json's dependencies, or a bundle's externals, at their locked versions. */
import fs from "node:fs";
import path from "node:path";
import type { Plan, Subject } from "../dependency-plan";
import { type ArchiveFile, overlaid, textFile } from "../files";
import type { Reader } from "../reader";
import { type Reading, some } from "../reading";
import type { CodeSource } from "../source";
import { ancestorsOf } from "../text";
import { dependenciesOf, LOCAL_PATH, prepareNpmInstall, readManifest } from "./manifest";
import { installWithNpm } from "./npm-install";
import { lockedEdges, PACKAGE_LOCK, packageLockOf, specOf } from "./package-lock";

const MANIFEST = "package.json";
const LOCKS = [PACKAGE_LOCK, "npm-shrinkwrap.json"];

/** The package.json that the user put at the package's root, if there is something to install from it. */
export function npmManifestOf(source: CodeSource, reader: Reader, { base }: Reading): string | undefined {
  if (source.kind === "inline" || source.kind === "file") return undefined;
  if (reader.build === false || (reader.conventions?.language ?? "node") !== "node") return undefined;
  const given = source.add?.[MANIFEST] ?? (source.kind === "directory" && path.join(source.path, MANIFEST));
  const file = given && path.resolve(base, given);
  return file && Object.keys(dependenciesOf(readManifest(file))).length > 0 ? fs.realpathSync(file) : undefined;
}

function atSynth({ reader }: Subject, inputs: readonly ArchiveFile[], folder: string, { notify }: Reading): Plan {
  if (!inputs.some((file) => LOCKS.includes(file.path)))
    notify("no-lock-file", "Nothing locks the dependencies, so another machine may install other versions.");
  const settings = ancestorsOf(folder)
    .map((each) => path.join(each, ".npmrc"))
    .find((file) => fs.existsSync(file));
  return { installed: installWithNpm(inputs, reader.destination!, settings) };
}

function planManifest(subject: Subject, file: string, reading: Reading): Plan {
  const { content, paths, reader } = subject;
  if (!reader.destination && (!reader.isStock || reader.hasOwnBuild)) return { hasBuildFile: true };
  const [manifest, folder] = [readManifest(file), path.dirname(file)];
  const generated = prepareNpmInstall(manifest, content.files, reading);
  const { dependencies, optionalDependencies = {}, devDependencies } = manifest;
  const listed = Object.entries({ ...devDependencies, ...dependenciesOf(manifest) });
  if (!paths.some((each) => LOCKS.includes(each))) {
    const wanted = listed
      .filter(([, range]) => !LOCAL_PATH.test(range))
      .map(([alias, range]) => ({ folder, alias, range, isOptional: alias in optionalDependencies }));
    const edges = lockedEdges(wanted, reading);
    if (edges.length > 0) generated.push(packageLockOf(edges, { dependencies, optionalDependencies, devDependencies }));
  }
  if (!reader.destination) return { hasBuildFile: true, generated };

  const places = listed
    .flatMap(([, range]) => LOCAL_PATH.exec(range)?.[1] ?? [])
    .map((each) => path.posix.join(each, "/"));
  const isInput = ({ path: each }: ArchiveFile): boolean =>
    [MANIFEST, ".npmrc", ...LOCKS].includes(each) || places.some((place) => `${each}/`.startsWith(place));
  return {
    hasBuildFile: true,
    ...atSynth(subject, overlaid(content.files, generated).filter(isInput), folder, reading),
  };
}

export function planNode(subject: Subject, reading: Reading): Plan {
  const { source, content, paths, reader } = subject;
  const hasManifest = paths.includes(MANIFEST);
  if (content.packed) return { hasBuildFile: hasManifest && !paths.some((file) => file.startsWith("node_modules/")) };
  const own = hasManifest && npmManifestOf(source, reader, reading);
  if (own) return planManifest(subject, own, reading);

  const { externals = [] } = content.bundle ?? {};
  if (externals.length === 0 || reader.build === false) return {};
  if (hasManifest) {
    const names = externals.map(({ alias }) => alias);
    reading.notify("not-installed", `The added package.json lacks ${some(names)}. List each there.`);
    return {};
  }
  const edges = lockedEdges(externals, reading);
  const locked = new Map(edges.map((edge) => [edge.alias, specOf(edge)]));
  const dependencies = Object.fromEntries(
    externals.map((each) => [each.alias, locked.get(each.alias) ?? each.unlocked]),
  );
  const generated = [
    textFile(MANIFEST, `${JSON.stringify({ private: true, dependencies }, null, 2)}\n`),
    ...(edges.length > 0 ? [packageLockOf(edges, { dependencies })] : []),
  ];
  return reader.destination
    ? atSynth(subject, generated, externals[0]!.folder, reading)
    : { installs: true, generated };
}
