/** Gives functions the code of an earlier release, under the settings that they have now. */
import { UserError } from "../base/user-error";
import type { Cluster } from "../cluster/api/client";
import type { Stored } from "../cluster/api/objects";
import { codeOf, isSameCode, releaseKeyOf, rollbackOf, withCode } from "../cluster/deployed/releases";
import type { Session } from "../cluster/session";
import type { CodeReference, Rollback } from "../contracts/rollbacks";
import { ROLLBACK_ANNOTATION } from "../fission/labels";
import { endRollouts } from "./gradual/ending";
import { type Checked, Operation, type OperationOptions } from "./operation";
import { HEALTH_CHECK } from "./releases/changes";
import { readHealthCheck } from "./releases/health-checks";
import { deployerOf } from "./releases/origin";
import { recordReleases } from "./releases/recorder";
import type { Move, RollbackPlan } from "./releases/rollback-plan";
import { editRollbacks } from "./releases/stack-rollbacks";
import { awaitServing } from "./serving/function";
import { prepareKeepers, startKeepers } from "./sites/keepers";

type Fn = Stored<"Function">;
type Moving = Move & { readonly fn: Fn };

const NONE_HAS_MOVED = "No function was rolled back.";

/** The present healthCheck says nothing of code that was checked by another request. */
async function checkedFor(cluster: Cluster, move: Moving, { skipHealthCheck }: OperationOptions): Promise<Checked> {
  const { fn, code, current, target } = move;
  const request = current.settings[HEALTH_CHECK];
  const isCalled = !skipHealthCheck && request && request === target.settings[HEALTH_CHECK];
  const healthCheck = isCalled ? await readHealthCheck(cluster, fn.metadata) : undefined;
  return { fn: { ...fn, spec: withCode(fn.spec, code) }, healthCheck };
}

/** The stack learns of it first, so that no deploy can undo it unasked. */
async function write(cluster: Cluster, { fn, current }: Moving, code: CodeReference, rollback?: Rollback): Promise<Fn> {
  await editRollbacks(cluster, current.stackRecord, (all) => [
    ...all.filter(({ uid }) => uid !== fn.metadata.uid),
    ...(rollback ? [rollback] : []),
  ]);
  const { package: own, podspec } = withCode(fn.spec, code);
  const annotations = { [ROLLBACK_ANNOTATION]: rollback ? JSON.stringify(rollback) : null };
  const spec = code.image === undefined ? { package: own } : { podspec };
  return cluster.patch("Function", fn.metadata, { metadata: { annotations }, spec });
}

async function refuseIfDeployed(cluster: Cluster, { fn, current }: Moving): Promise<void> {
  const now = await cluster.get("Function", fn.metadata);
  if (now && releaseKeyOf(now.metadata) === current.key && isSameCode(codeOf(now), codeOf(fn))) return;
  throw new UserError(`"${fn.metadata.name}" has changed meanwhile. ${NONE_HAS_MOVED} Look at its history again.`);
}

/** All, or none. */
async function writeTogether(cluster: Cluster, moves: readonly Moving[]): Promise<Fn[]> {
  await Promise.all(moves.map((move) => refuseIfDeployed(cluster, move)));
  const written: Fn[] = [];
  try {
    for (const move of moves) written.push(await write(cluster, move, move.code, move.rollback));
    return written;
  } catch (error) {
    for (const move of moves.slice(0, written.length + 1))
      await write(cluster, move, codeOf(move.fn), rollbackOf(move.fn)).catch(() => {});
    throw error;
  }
}

export async function rollBack(
  session: Session,
  plans: readonly RollbackPlan[],
  options: OperationOptions,
): Promise<void> {
  const { cluster, fissionNamespace } = session;
  const operation = new Operation(session, options);
  const { live, ifAble } = operation;
  const rolling = plans.filter(({ endsRollout }) => endsRollout).map(({ fn }) => fn.metadata.name);
  if (rolling.length > 0) await endRollouts(session, (name) => rolling.includes(name));

  const moves = plans.flatMap(({ fn, move }) => (move ? { fn, ...move } : []));
  if (moves.length === 0) return;
  const verified = moves.filter(({ current }) => current.isVerified);
  const checking = Promise.all(verified.map((move) => checkedFor(cluster, move, options)));
  const [deployer] = await Promise.all([
    deployerOf(cluster),
    checking.then((checked) => operation.check(checked, NONE_HAS_MOVED)),
  ]);
  const keepers = (await Promise.all(moves.map(({ fn, code }) => prepareKeepers(cluster, fn, code.package)))).flat();
  if (keepers.length > 0)
    (await ifAble("omit", async () => startKeepers(await live.fission(session), keepers)))?.forEach(options.warn);
  const written = await writeTogether(cluster, moves);
  const serve = (fn: Fn): Promise<unknown> => {
    const waits = verified.some((move) => move.fn.metadata.uid === fn.metadata.uid);
    return ifAble(waits ? "say" : "skip", () =>
      awaitServing(live, fn, { path: fn.metadata.name, fissionNamespace, waits }),
    );
  };
  await operation.forEach(written, serve, "The earlier code is written, and may not answer yet. Run this again.");
  // Last, since a rollback that has no record counts as unfinished.
  await recordReleases(
    live,
    written.map((fn) => ({ fn })),
    () => Promise.resolve({ deployer }),
  );
}
