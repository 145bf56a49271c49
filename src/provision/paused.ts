/** Terraform does not know a paused trigger, so nothing else would notice that its stack no longer has it. */
import { UserError } from "../base/user-error";
import type { Cluster } from "../cluster/api/client";
import type { Metadata } from "../cluster/api/objects";
import { fromRecord, type Paused, PAUSED_LABEL } from "../cluster/deployed/paused-record";
import type { Deployer, FinishInput } from "../contracts/step-inputs";
import { STACK_ANNOTATION, STATE_ANNOTATION } from "../fission/labels";

/** Each with the metadata of its record. */
export async function pausedOf(
  cluster: Cluster,
  { stack, state }: Pick<Deployer, "stack" | "state">,
  namespace: string,
): Promise<(Paused & { metadata: Metadata })[]> {
  const records = await cluster.list("ConfigMap", { namespace, labelSelector: PAUSED_LABEL });
  return records.flatMap((record) => {
    try {
      const paused = fromRecord(record);
      const { annotations = {} } = paused.trigger.metadata;
      const isOwn = annotations[STACK_ANNOTATION] === stack && (annotations[STATE_ANNOTATION] ?? state) === state;
      return isOwn ? { ...paused, metadata: record.metadata } : [];
    } catch (error) {
      // `list` reports an unreadable record, which is no reason to stop a deploy.
      if (error instanceof UserError) return [];
      throw error;
    }
  });
}

/** Marks those that the stack no longer has, so that a resume does not bring them back unasked. */
export async function markDropped(cluster: Cluster, input: FinishInput): Promise<void> {
  const { stack, namespaces, triggers } = input;
  if (!triggers) return;
  for (const namespace of namespaces) {
    for (const { kind, trigger, droppedFrom, metadata } of await pausedOf(cluster, input, namespace)) {
      const { name } = trigger.metadata;
      const isKept = triggers.some((each) => each.kind === kind && each.namespace === namespace && each.name === name);
      if (isKept === (droppedFrom === undefined)) continue;
      await cluster.patch("ConfigMap", metadata, { data: { droppedFrom: isKept ? null : stack } });
    }
  }
}
