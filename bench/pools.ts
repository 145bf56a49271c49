/** The cluster shares this machine's cores, so a timed run must not pay for the pods that came before it. */
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../src/base/waiting";
import { connect } from "../src/cluster/api/client";
import { hasRolledOut } from "../src/cluster/pods";

/** Until then a pool's status may not show that a pod was taken. */
const STATUS_LAG_MS = 500;

export async function awaitFullPools(kubeconfig: string): Promise<void> {
  const cluster = connect({ kubeconfig });
  await sleep(STATUS_LAG_MS);
  const areFull = await until(120, async () => {
    const pools = await cluster.list("Deployment", { namespace: "default" });
    return pools.every((pool) => hasRolledOut(pool, Infinity));
  });
  if (!areFull) throw new Error("A pool does not fill.");
}
