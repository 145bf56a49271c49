/** Which release a rollback goes to. */
import { UserError } from "../../base/user-error";
import { ClusterError } from "../../cluster/api/errors";
import type { Stored } from "../../cluster/api/objects";
import { findFunction } from "../../cluster/deployed/functions";
import * as releases from "../../cluster/deployed/releases";
import type { ReleaseRecord } from "../../cluster/deployed/releases";
import type { Session } from "../../cluster/session";
import type { CodeReference, Rollback } from "../../contracts/rollbacks";
import { nextNameOf } from "../../fission/split-routes";
import { LiveObjects } from "../live-objects";
import { UNKNOWN_DEPLOYER } from "./origin";
import { recordReleases } from "./recorder";

export interface RollbackPlan {
  readonly fn: Stored<"Function">;
  /** Whether a gradual rollout is under way, or was interrupted. */
  readonly endsRollout: boolean;
  /** Absent if the function keeps its code. */
  readonly move?: Move;
}

export interface Move {
  readonly current: ReleaseRecord;
  readonly target: ReleaseRecord;
  readonly code: CodeReference;
  /** Absent if that is the code that its stack declares. */
  readonly rollback?: Rollback;
}

/** The newest release with other code than the latest, and with none that a rollback has left since. */
export function previousRelease<R extends ReleaseRecord>(all: readonly R[]): R | undefined {
  const passed = new Set(all.slice(0, 1).map(releases.codeIdOf));
  return all.find((release) => {
    const left = all.find(({ number }) => number === release.rollback?.from);
    if (left) passed.add(releases.codeIdOf(left));
    return !passed.has(releases.codeIdOf(release));
  });
}

function choose(name: string, all: readonly ReleaseRecord[], to: number | undefined): ReleaseRecord {
  const target = to === undefined ? previousRelease(all) : all.find(({ number }) => number === to);
  if (target) return target;
  const lack = to === undefined ? "no earlier release with other code" : `no release ${to}`;
  const hint =
    all.length > 0
      ? `\`cdktf-fission history ${name}\` shows those that are kept.`
      : "A deploy records one for each function that it changes, and none for a Job.";
  throw new ClusterError("not-found", `"${name}" has ${lack}. ${hint}`);
}

async function moveTo(
  { cluster }: Session,
  { metadata }: Stored<"Function">,
  all: readonly ReleaseRecord[],
  target: ReleaseRecord,
): Promise<Move> {
  const { name, namespace, uid } = metadata;
  const current = all[0]!;
  const subject = `Release ${target.number} of "${name}"`;
  const shapeOf = ({ code }: ReleaseRecord): string => Object.keys(code).sort().join();
  if (shapeOf(target) !== shapeOf(current))
    throw new UserError(`${subject} was for another kind of runtime. Deploy its commit instead.`);
  const declared = releases.declaredRelease(all, current.key) ?? current;
  const isDeclared = releases.codeIdOf(declared) === releases.codeIdOf(target);

  let code = target.code;
  if (target.keptCode) {
    const names = isDeclared ? [declared.code.package!, target.keptCode] : [target.keptCode];
    const found = await Promise.all(names.map((each) => cluster.get("Package", { name: each, namespace })));
    code = { ...code, package: found.find(Boolean)?.metadata.name };
    if (!code.package) throw new ClusterError("not-found", `${subject} has lost its code. Deploy its commit instead.`);
  }
  const rollback = { name, namespace, uid, key: current.key, from: declared.number, to: target.number, code };
  return { current, target, code, rollback: isDeclared ? undefined : rollback };
}

/** It writes nothing, but for the record of a release that a killed deploy has shipped. */
export async function planRollback(session: Session, name: string, to?: number): Promise<RollbackPlan> {
  const { cluster, namespace } = session;
  const fn = (await findFunction(session, name)) as Stored<"Function">;
  const next = cluster.get("Function", { name: nextNameOf(fn.metadata.name), namespace });
  const [recorded, endsRollout] = await Promise.all([releases.releasesOf(cluster, fn), next.then(Boolean)]);
  if (endsRollout && to === undefined) return { fn, endsRollout };

  let all = recorded;
  const inForce = releases.rollbackOf(fn);
  // It has moved the function and has not ended, so the same command must not go further back.
  const unfinished = inForce && inForce.to !== all[0]?.rollback?.to ? inForce.to : undefined;
  if (!unfinished && all[0] && !releases.isSameCode(all[0].code, releases.codeOf(fn))) {
    await recordReleases(new LiveObjects(cluster), [{ fn }], () => Promise.resolve({ deployer: UNKNOWN_DEPLOYER }));
    all = await releases.releasesOf(cluster, fn);
  }
  const target = choose(fn.metadata.name, all, to ?? unfinished);
  if (!unfinished && releases.codeIdOf(target) === releases.codeIdOf(all[0]!)) return { fn, endsRollout };
  return { fn, endsRollout, move: await moveTo(session, fn, all, target) };
}
