import type { Stored } from "../../cluster/api/objects";
import { executorOf } from "../../fission/components/workloads";
import type { LiveObjects } from "../live-objects";
import { awaitIdlePod, coldStartSeconds } from "./cold-starts";
import { rollOutDeployment } from "./deployment";
import { awaitPool, readEnvironment } from "./environments";
import { retireOldPods } from "./pool";
import { refreshRoutes } from "./routes";

export interface Serving {
  /** For messages. */
  readonly path: string;
  readonly fissionNamespace: string;
  /** False to repair only what Fission would never update. */
  readonly waits: boolean;
}

/** Ends once a Function that has been written is what answers. */
export async function awaitServing(live: LiveObjects, fn: Stored<"Function">, serving: Serving): Promise<void> {
  const { path, fissionNamespace, waits } = serving;
  const { name, namespace, generation = 1 } = fn.metadata;
  const fission = await live.fission({ namespace, fissionNamespace });
  await refreshRoutes(fission, name);
  if (executorOf(fn) !== "poolmgr") return rollOutDeployment(fission, fn, serving);
  if (!waits) return;
  const environment = await live.once(["pool", namespace, fn.spec.environment.name], async () => {
    const found = await readEnvironment(fission, fn.spec.environment.name, path);
    // When its pool has rolled, Fission removes the pods that came from the earlier one.
    await awaitPool(fission, found, { path, ready: 0 });
    return found;
  });
  // A call from before the change may be waiting for the function's only pod.
  const { uid = "" } = environment.metadata;
  const seconds = coldStartSeconds(fn.spec);
  if (generation > 1) await live.once(["idle", uid, seconds], () => awaitIdlePod(fission, uid, seconds));
  await retireOldPods(fission, fn, environment);
}
