/** Before `cdktf-fission destroy` applies its plan: removes what that plan cannot know. */
import type { Cluster } from "../cluster/api/client";
import { ignoring } from "../cluster/api/errors";
import type { ClearInput } from "../contracts/step-inputs";
import { LABELS } from "../fission/labels";
import { Journal } from "./journal";
import { pausedOf } from "./paused";
import { findOwn, OWN_KINDS, sweep } from "./sweep";

export async function clear(cluster: Cluster, input: ClearInput): Promise<void> {
  const { record, state, namespaces } = input;
  for (const namespace of namespaces) {
    const paused = (await pausedOf(cluster, input, namespace).catch(ignoring("forbidden"))) ?? [];
    for (const { metadata } of paused) await cluster.delete("ConfigMap", metadata);
  }
  if (!record) return;
  const journal = await Journal.read(cluster, { ...input, record });
  for (const namespace of namespaces) {
    const own = (await findOwn(cluster, state, namespace, OWN_KINDS)).filter(({ metadata }) => journal.isOwn(metadata));
    // The stack's own triggers may name these.
    for (const { kind, metadata } of own) if (metadata.labels?.[LABELS.bridge]) await cluster.delete(kind, metadata);
    await sweep(
      cluster,
      namespace,
      own.filter(({ metadata }) => journal.isYoung(metadata)),
    );
  }
}
