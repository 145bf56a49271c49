import type { Cluster } from "../cluster/client";
import { fromRecord, type Paused, PAUSED_LABEL } from "../cluster/paused-record";
import { STACK_ANNOTATION, STATE_ANNOTATION } from "../fission/labels";
import type { FinishInput } from "../step-inputs";
import { UserError } from "../user-error";

/**
 * Marks the stack's paused triggers that it no longer has, so that a resume does not bring them back unasked. Terraform
 * does not know a paused trigger, so nothing else would notice.
 */
export async function markDropped(
  cluster: Cluster,
  { stack, state, namespaces, triggers }: FinishInput,
): Promise<void> {
  if (!triggers) return;
  for (const namespace of namespaces) {
    for (const record of await cluster.list("ConfigMap", { namespace, labelSelector: PAUSED_LABEL })) {
      let paused: Paused;
      try {
        paused = fromRecord(record);
      } catch (error) {
        // `list` reports an unreadable record, which is no reason to stop a deploy.
        if (error instanceof UserError) continue;
        throw error;
      }
      const { name, annotations } = paused.trigger.metadata;
      if (annotations?.[STACK_ANNOTATION] !== stack || (annotations[STATE_ANNOTATION] ?? state) !== state) continue;
      const isKept = triggers.some(
        (each) => each.kind === paused.kind && each.namespace === namespace && each.name === name,
      );
      if (isKept === (paused.droppedFrom === undefined)) continue;
      await cluster.patch("ConfigMap", record.metadata, { data: { droppedFrom: isKept ? null : stack } });
    }
  }
}
