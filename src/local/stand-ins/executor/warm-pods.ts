/** Fission's provisioned concurrency. */
import type { Stored } from "../../../cluster/api/objects";
import { WARM_PODS_LIMIT } from "../../../fission/components/chart";
import { secondsIn } from "../../../fission/durations";
import { nextFiring } from "../../../fission/events/cron";
import type { Context } from "../../context";
import type { ExecutorStandIn } from "./executor";

const ROUND_MS = 30_000;

function targetOf({ target, windows = [] }: NonNullable<Stored<"Function">["spec"]["provisionedConcurrency"]>): number {
  const open = windows.filter(
    ({ start, duration }) => +nextFiring(start, new Date(Date.now() - 1000 * secondsIn(duration)!)) <= Date.now(),
  );
  return Math.min(open.length > 0 ? Math.max(...open.map((each) => each.target)) : target, WARM_PODS_LIMIT.default);
}

export function keepPodsWarm({ api, store, onStop }: Context, executor: ExecutorStandIn): void {
  const warmAll = store.reconcile("Function", async (fn) => {
    const { metadata, spec, status } = fn;
    if (!spec.provisionedConcurrency || metadata.deletionTimestamp) return;
    const provisionedTarget = targetOf(spec.provisionedConcurrency);
    // Each holds a pod until all have one. Why one cannot start is in the function's log.
    const leases = await Promise.allSettled(Array.from({ length: provisionedTarget }, () => executor.acquire(fn)));
    const provisionedReady = leases.filter(
      (lease) => lease.status === "fulfilled" && (lease.value.release(), true),
    ).length;
    if (status?.provisionedReady !== provisionedReady || status.provisionedTarget !== provisionedTarget)
      await api.patch("Function", metadata, { status: { provisionedReady, provisionedTarget } }, "status");
  });
  const timer = setInterval(warmAll, ROUND_MS).unref();
  onStop(() => clearInterval(timer));
}
