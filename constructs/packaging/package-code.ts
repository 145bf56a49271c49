/** A Package's local code: read on behalf of the construct, and told to the tools. */
import fs from "node:fs";
import type { Construct } from "constructs";
import { sha256Of } from "../../src/archive/files";
import type { Destination } from "../../src/archive/installed";
import { LocalCode } from "../../src/archive/local-code";
import type { Reader } from "../../src/archive/reader";
import type { Reading } from "../../src/archive/reading";
import type { CodeSource } from "../../src/archive/source";
import { pathFrom } from "../../src/archive/text";
import { listingOf } from "../../src/contracts/file-listing";
import { type DescribedPackage, DEV_VARIABLES } from "../../src/contracts/stack-description";
import { CONVENTIONS } from "../../src/fission/code/languages";
import { type Platform, PLATFORMS } from "../../src/fission/code/platform";
import { onBehalfOf } from "../checks/errors";
import { warn } from "../checks/warnings";
import type { CodeOrigin } from "../code";
import type { IEnvironment } from "../interfaces/environment";
import type { BuildOptions } from "../interfaces/package";
import type { Runtime } from "../runtime";

export type LocalOrigin = Exclude<CodeOrigin, { kind: "url" | "oci" }>;

function destinationOf(runtime: Runtime | undefined, given: true | Platform): Destination {
  if (process.env[DEV_VARIABLES.runsHere])
    return { pythonVersion: PLATFORMS.python.pythonVersion, isThisMachine: true };
  const known = runtime?.platform ?? {};
  const {
    architecture = "amd64",
    libc = known.libc,
    pythonVersion = known.pythonVersion,
  } = given === true ? {} : given;
  return { architecture, libc, pythonVersion };
}

export function readerFor(
  { runtime, keepsArchive, takesOneFile, definition }: IEnvironment,
  { build, buildCommand, installAtSynth }: BuildOptions,
): Reader {
  const hasOwnBuild = buildCommand !== undefined;
  return {
    conventions: runtime?.conventions,
    build: hasOwnBuild || (installAtSynth ? undefined : build),
    hasOwnBuild,
    keepsArchive,
    takesOneFile,
    isStock: runtime?.isStock,
    platform: definition && runtime?.platform,
    destination: installAtSynth ? destinationOf(runtime, installAtSynth) : undefined,
    offersBuilder:
      definition !== undefined && definition.props.builder !== false && runtime?.builderImage !== undefined,
  };
}

/** With relative paths, because the source goes into the stack's description. */
export function toSource(origin: LocalOrigin): CodeSource {
  if (origin.kind === "inline") return origin;
  const relative = (file: string): string => pathFrom(process.cwd(), file);
  if (origin.kind === "file") return { kind: "file", path: relative(origin.path) };
  if (origin.kind === "directory" && origin.site)
    return { kind: "directory", path: relative(origin.path), site: origin.site };
  const { kind, path, options } = origin;
  const add =
    options.add && Object.fromEntries(Object.entries(options.add).map(([key, file]) => [key, relative(file)]));
  return { ...options, add, kind, path: relative(path) };
}

export function readCode(
  construct: Construct,
  origin: LocalOrigin,
  reader: Reader,
  { silenceWarnings }: BuildOptions,
): LocalCode {
  const watchList = process.env[DEV_VARIABLES.watchList];
  const reading: Reading = {
    base: process.cwd(),
    watch: (file) => watchList && fs.appendFileSync(watchList, `${file}\0`),
    notify: (id, message) => warn(construct, silenceWarnings, id, message),
    isDebugged: Boolean(process.env[DEV_VARIABLES.isDebugged]),
  };
  return onBehalfOf(construct, () => new LocalCode(toSource(origin), reader, reading));
}

/** The files that the user edits: for a bundle, its inputs. */
export function listCode({ content: { files, bundle } }: LocalCode): string {
  const inputs = (bundle?.inputs ?? []).map(({ name, sha256 }) => ({ name, hash: sha256 }));
  const own = files.filter((file) => file.path !== bundle?.file.path);
  const listed = [...inputs, ...own.map((file) => ({ name: file.path, hash: sha256Of(file) + file.executable }))];
  return listingOf(listed.sort((a, b) => (a.name < b.name ? -1 : 1)));
}

export function describeCode({
  source,
  reader,
  needsBuild,
  buildCommand,
  content,
}: LocalCode): Pick<DescribedPackage, "source" | "reader" | "isBuilt" | "buildCommand" | "files"> {
  const files = content.files.map((file) => {
    const { path, size, executable } = file;
    return { path, size, executable, sha256: sha256Of(file) };
  });
  const names = Object.keys(CONVENTIONS) as (keyof typeof CONVENTIONS)[];
  const conventions = reader.conventions && (names.find((name) => CONVENTIONS[name] === reader.conventions) ?? "other");
  return {
    source: source.kind === "inline" ? undefined : source,
    reader: { ...reader, conventions },
    isBuilt: needsBuild,
    buildCommand,
    files,
  };
}
