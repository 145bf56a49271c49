import { LABELS, NOT_OF_RELEASES } from "../../fission/labels";
import { NAME_LIMIT } from "../../fission/limits";
import { isDnsLabel } from "../../fission/names";
import type { FissionStatus, Metadata } from "../api/objects";
import type { Session } from "../session";
import { findPackage, type FissionFunction, type FissionPackage, newestFirst } from "./functions";
import { type Edit, readEdits } from "./local-records";

/** Fission's own states, and `missing` for a Package that is gone. */
export type BuildState = Exclude<NonNullable<FissionStatus["buildstatus"]>, ""> | "missing";

export interface Build {
  readonly package: string;
  readonly state: BuildState;
  readonly log: string;
  /** False for code that the function has not moved to, as after a failed build. */
  readonly serving: boolean;
}

export function buildStateOf(fissionPackage: FissionPackage): BuildState {
  return fissionPackage.status?.buildstatus || "pending";
}

/** Whether pods can fetch its code. */
export function isUsable(fissionPackage: FissionPackage): boolean {
  return ["none", "succeeded"].includes(buildStateOf(fissionPackage));
}

export function isBuilding(state: BuildState): boolean {
  return state === "pending" || state === "running";
}

interface Version {
  readonly metadata: Metadata;
  /** What its name has in common with earlier and later versions of the same code. */
  readonly family: string;
  readonly state: BuildState;
  readonly log: string;
}

/** Packages, less their archives. */
export class Builds {
  /** Of the whole namespace, with these of the kept copies. Metadata lacks the status, so whole Packages pass through, a page at a time. */
  static async readAll(session: Session, keptCode: readonly string[]): Promise<Builds> {
    const { cluster, namespace } = session;
    async function* packages(): AsyncIterable<FissionPackage> {
      yield* cluster.each("Package", { namespace, labelSelector: NOT_OF_RELEASES });
      for (const name of new Set(keptCode)) yield* [(await cluster.get("Package", { namespace, name })) ?? []].flat();
    }
    return Builds.of(session, packages());
  }

  /** Of the Package or the family of that name, and of its other versions. */
  static async readFamily(session: Session, name: string): Promise<Builds> {
    const { cluster, namespace } = session;
    const named = await cluster.get("Package", { namespace, name });
    const family = named ? named.metadata.labels?.[LABELS.package] : name;
    if (!family || !isDnsLabel(family, NAME_LIMIT)) return Builds.of(session, named ? [named] : []);
    return Builds.of(session, cluster.each("Package", { namespace, labelSelector: `${LABELS.package}=${family}` }));
  }

  private static async of(
    session: Session,
    packages: AsyncIterable<FissionPackage> | FissionPackage[],
  ): Promise<Builds> {
    const versions: Version[] = [];
    for await (const each of packages) {
      const { name, creationTimestamp, labels } = each.metadata;
      const [state, log] = [buildStateOf(each), each.status?.buildlog ?? ""];
      versions.push({ metadata: { name, creationTimestamp }, family: labels?.[LABELS.package] ?? name, state, log });
    }
    return new Builds(versions.sort(newestFirst), await readEdits(session));
  }

  private constructor(
    /** Newest first. */
    private readonly versions: readonly Version[],
    private readonly edits: readonly Edit[],
  ) {}

  stateOf(packageName: string): BuildState {
    return this.find(packageName)?.state ?? "missing";
  }

  /** The most recent build of the code whose version `packageName` serves. Undefined if that Package is gone. */
  latestFor(packageName: string): Build | undefined {
    const serving = this.find(packageName);
    if (!serving) return undefined;
    const newest = this.versions.find(({ family }) => family === serving.family)!;
    if (newestFirst(newest, serving) < 0) return buildOf(newest, false);
    const edit = this.edits.find((each) => each.package === packageName);
    if (edit?.log === undefined) return buildOf(serving, true);
    return { ...edit, log: edit.log, serving: edit.state === "succeeded" };
  }

  /** By family, the most recent build of code that has no version among `used`. */
  unused(used: readonly string[]): Map<string, Build> {
    const taken = new Set(used.map((name) => this.find(name)?.family));
    const oldestFirst = this.versions.filter(({ family }) => !taken.has(family)).reverse();
    return new Map(oldestFirst.map((version) => [version.family, buildOf(version, false)]));
  }

  private find(name: string): Version | undefined {
    return this.versions.find(({ metadata }) => metadata.name === name);
  }
}

function buildOf({ metadata, state, log }: Version, serving: boolean): Build {
  return { package: metadata.name, state, log, serving };
}

/** The most recent build of a function's code. Undefined for a container function. */
export async function latestBuild(session: Session, fn: FissionFunction): Promise<Build | undefined> {
  const serving = await findPackage(session, fn);
  return serving && (await Builds.readFamily(session, serving.metadata.name)).latestFor(serving.metadata.name);
}

/** The most recent build of code that no function runs yet, by the name that `list` gives it. */
export async function firstBuild(session: Session, name: string): Promise<Build | undefined> {
  const [build] = (await Builds.readFamily(session, name)).unused([]).values();
  return build;
}
