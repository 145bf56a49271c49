/** A call from before a change still needs the old Package and Environment, until its pod has loaded them. */
import { until } from "../../base/waiting";
import { isReady, type Pod } from "../../cluster/api/objects";
import type { LiveFission } from "../../cluster/components/live-fission";
import type { FissionFunction } from "../../cluster/deployed/functions";
import { selectorOf } from "../../cluster/pods";
import { DEFAULTS } from "../../fission/defaults";
import type { Spec } from "../../fission/kinds";
import { findPool } from "./environments";

/**
 * As a pool rolls, the executor can give a call a pod that is being deleted. In 1.22 that pod's fetcher ends at once.
 * The executor tries it for 18 s, and then the router asks for another pod, with the Function as it was.
 */
const RETRY_SECONDS = 22;

/** What the executor adds to a function's time-out. */
const GRACE_SECONDS = 10;

/** How long Fission lets a call wait for a pod and its load. */
export function coldStartSeconds(spec?: Spec<"Function">): number {
  const { SpecializationTimeout = 0 } = spec?.InvokeStrategy?.ExecutionStrategy ?? {};
  return Math.max(SpecializationTimeout, DEFAULTS.specializationSeconds) + GRACE_SECONDS;
}

/** A call that waits for a pod takes the first that is ready. So once one is idle, no call waits. */
export async function awaitIdlePod(
  fission: LiveFission,
  environmentUid: string,
  seconds = coldStartSeconds(),
): Promise<void> {
  const labelSelector = selectorOf({ environmentUid, managed: "true" });
  await until(seconds, async () => {
    const idle = await fission.cluster.list("Pod", { namespace: fission.podNamespace, labelSelector });
    if (idle.some(isReady)) return true;
    // The local cluster shows a pool's pods only as a count.
    const { spec, status } = (await findPool(fission, environmentUid)) ?? {};
    return !spec?.replicas || (idle.length === 0 && Boolean(status?.availableReplicas));
  });
}

/** The executor annotates a pod once it has loaded. */
function isLoading({ metadata }: Pod): boolean {
  const { labels, annotations, deletionTimestamp, deletionGracePeriodSeconds = 0 } = metadata;
  if (labels?.executorType !== "poolmgr" || annotations?.functionResourceVersion) return false;
  if (!deletionTimestamp) return true;
  const deletedAt = new Date(deletionTimestamp).getTime() - 1000 * deletionGracePeriodSeconds;
  return Date.now() - deletedAt < 1000 * RETRY_SECONDS;
}

/** Returns the function's pods, once no call waits for one or for its load. `idlePool` has just had an idle pod. */
export async function awaitColdStarts(fission: LiveFission, fn: FissionFunction, idlePool?: string): Promise<Pod[]> {
  const [functionUid = "", seconds] = [fn.metadata.uid, coldStartSeconds(fn.spec)];
  const listPods = (): Promise<Pod[]> =>
    fission.cluster.list("Pod", { namespace: fission.podNamespace, labelSelector: selectorOf({ functionUid }) });
  let pods = await listPods();
  const pools = new Set(pods.map(({ metadata }) => metadata.labels?.environmentUid ?? ""));
  if (idlePool) pools.delete(idlePool);
  if (pools.size === 0 && !pods.some(isLoading)) return pods;
  await Promise.all([...pools].map((uid) => awaitIdlePod(fission, uid, seconds)));
  await until(seconds, async () => !(pods = await listPods()).some(isLoading));
  return pods;
}
