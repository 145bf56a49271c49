import { LABELS } from "../fission/labels";
import { findPackage, type FissionFunction, type FissionPackage, newestFirst } from "./functions";
import type { FissionStatus } from "./objects";
import type { Session } from "./session";

/** Fission's own states, and `missing` for a Package that is gone. */
export type BuildState = Exclude<NonNullable<FissionStatus["buildstatus"]>, ""> | "missing";

export interface Build {
  readonly package: string;
  readonly state: BuildState;
  readonly log: string;
  /** False for a newer Package that the function has not moved to, as after a failed build. */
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

/** The most recent build of a function's code. Undefined for a container function. */
export async function latestBuild(session: Session, fn: FissionFunction): Promise<Build | undefined> {
  const serving = await findPackage(session, fn);
  if (!serving) return undefined;
  const newer = await newerPackage(session, serving);
  const latest = newer ?? serving;
  return {
    package: latest.metadata.name,
    state: buildStateOf(latest),
    log: latest.status?.buildlog ?? "",
    serving: !newer,
  };
}

async function newerPackage({ cluster }: Session, serving: FissionPackage): Promise<FissionPackage | undefined> {
  const { namespace, labels } = serving.metadata;
  const family = labels?.[LABELS.package];
  if (!family) return undefined;
  const versions = await cluster.listMetadata("Package", { namespace, labelSelector: `${LABELS.package}=${family}` });
  const [newest] = versions.map((metadata) => ({ metadata })).sort(newestFirst);
  return newest && newestFirst(newest, serving) < 0 ? cluster.get("Package", newest.metadata) : undefined;
}
