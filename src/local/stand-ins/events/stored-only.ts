import type { Stored } from "../../../cluster/api/objects";
import { BUILT_IN_TOPICS } from "../../../fission/events/queues";
import type { Kind } from "../../../fission/kinds";
import { LABELS } from "../../../fission/labels";
import type { Context } from "../../context";
import { keyOf } from "../../control-plane/objects";
import { inlineScriptOf } from "../../hosts/runtimes";

/** Says, once for each object, that the local cluster keeps it and does nothing with it. */
export function announceStoredOnly({ store, log }: Context): void {
  const announce = <K extends Kind>(kind: K, why: string, applies: (object: Stored<K>) => unknown = () => true): void =>
    void store.on(kind, ({ type, object }) => {
      if (type === "ADDED" && applies(object))
        log(`${kind} ${keyOf(object.metadata)} is stored only: the local cluster ${why}.`);
    });
  announce(
    "Function",
    "runs no containers",
    ({ metadata, spec }) =>
      spec.InvokeStrategy.ExecutionStrategy.ExecutorType === "container" &&
      !inlineScriptOf(spec) &&
      !metadata.labels?.[LABELS.candidate],
  );
  announce("Package", "pulls no OCI images", ({ spec }) => spec.deployment?.oci);
  announce(
    "MessageQueueTrigger",
    "has no broker, and `cdktf-fission publish` feeds it a message",
    ({ spec }) => spec.messageQueueType !== BUILT_IN_TOPICS,
  );
  announce("CanaryConfig", "does no canary analysis");
}
