/** Sees that no old pod of a pooled function gets calls. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Pod } from "../../cluster/api/objects";
import type { LiveFission } from "../../cluster/components/live-fission";
import type { FissionFunction } from "../../cluster/deployed/functions";
import { isLeaving } from "../../cluster/pods";
import { GENERATION_LABEL } from "../../fission/components/workloads";
import { awaitColdStarts } from "./cold-starts";
import type { Environment } from "./environments";
import { ROUTER_LAG_MS } from "./routes";

const TEMPLATE_LABEL = "pod-template-hash";

/**
 * Fission's router sends calls to any pod with the function's name, and its executor removes only those of the
 * Environment that the function has now. So the others are removed here. They still finish the calls that they have.
 * Call it once no call from before the change waits for a pod of `environment`.
 */
export async function retireOldPods(
  fission: LiveFission,
  fn: FissionFunction,
  environment: Environment,
): Promise<void> {
  const { cluster, podNamespace: namespace } = fission;
  const pods = await awaitColdStarts(fission, fn, environment.metadata.uid);
  if (pods.length === 0) return;
  if (pods.every(isLeaving)) return sleep(ROUTER_LAG_MS);

  const labelSelector = `environmentUid=${environment.metadata.uid},managed=true`;
  const idle = (await cluster.list("Pod", { namespace, labelSelector })).find((pod) => !isLeaving(pod));
  const isOld = ({ metadata: { labels = {}, annotations = {} } }: Pod): boolean => {
    // Older releases note only the resourceVersion, and use no pod that has another.
    const { [GENERATION_LABEL]: generation, environmentUid, [TEMPLATE_LABEL]: template } = labels;
    const isOfFunction = generation
      ? generation === String(fn.metadata.generation)
      : !(Number(annotations.functionResourceVersion) < Number(fn.metadata.resourceVersion));
    const isOfPool = !idle || template === idle.metadata.labels?.[TEMPLATE_LABEL];
    return !isOfFunction || !isOfPool || environmentUid !== environment.metadata.uid;
  };
  const old = pods.filter((pod) => !isLeaving(pod) && isOld(pod));
  await Promise.all(old.map(({ metadata }) => cluster.delete("Pod", metadata)));
  await sleep(ROUTER_LAG_MS);
}
