/** The step after a Function is written, which ends once that Function is what answers. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "../../cluster/client";
import type { FissionFunction } from "../../cluster/functions";
import type { Pod } from "../../cluster/objects";
import { executorOf, GENERATION_LABEL, poolSizeOf } from "../../fission/workloads";
import type { ServeInput } from "../../step-inputs";
import { awaitColdStarts } from "./cold-starts";
import { rollOutDeployment } from "./deployment";
import { awaitPool, readEnvironment } from "./environments";
import { refreshRoutes, ROUTER_LAG_MS } from "./routes";
import { isLeaving } from "../../cluster/pods";
import { Site } from "../../cluster/site";

const TEMPLATE_LABEL = "pod-template-hash";

/**
 * Fission's router sends calls to any pod with the function's name, and its executor removes only those of the
 * Environment that the function has now. So the others are removed here. They still finish the calls that they have.
 */
async function retireOldPods(site: Site, fn: FissionFunction, path: string): Promise<void> {
  const { cluster, podNamespace: namespace } = site;
  const environment = await readEnvironment(site, fn.spec.environment.name, path);
  // When its pool has rolled, Fission removes the pods that came from the earlier one.
  if (poolSizeOf(environment.spec) > 0) await awaitPool(site, environment, { path, ready: 0 });
  const pods = await awaitColdStarts(site, fn.metadata.uid);
  if (pods.length === 0) return;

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

export async function serve(cluster: Cluster, input: ServeInput): Promise<void> {
  const site = await Site.find(cluster, input);
  const fn = await cluster.get("Function", input);
  if (!fn) return;
  await refreshRoutes(site, fn.metadata.name);
  if (executorOf(fn) !== "poolmgr") await rollOutDeployment(site, fn, input);
  else if (input.waits) await retireOldPods(site, fn, input.path);
}
