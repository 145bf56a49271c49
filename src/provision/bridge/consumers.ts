/** Makes room for a queue trigger that Terraform is about to replace under the same name. */
import { until } from "../../base/waiting";
import type { Cluster } from "../../cluster/api/client";
import type { Metadata } from "../../cluster/api/objects";
import { ifAble } from "../run";

const COLLECT_SECONDS = 60;

/** Fission would take what the old trigger owned for the new one's, and not look again once that has been collected. */
export async function deleteWithConsumers(cluster: Cluster, trigger: Metadata): Promise<void> {
  await cluster.delete("MessageQueueTrigger", trigger);
  const hasNone = async (kind: "Deployment" | "ScaledObject"): Promise<boolean> =>
    !(await cluster.listMetadata(kind, { namespace: trigger.namespace })).some(({ name }) => name === trigger.name);
  for (const kind of ["Deployment", "ScaledObject"] as const)
    await ifAble("omit", () => until(COLLECT_SECONDS, () => hasNone(kind)));
}
