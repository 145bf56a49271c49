/** The ConfigMap that holds a paused trigger. Users' clusters store it, so every version must stay readable. */
import { sha256Hex } from "../../base/bytes";
import { UserError } from "../../base/user-error";
import { TRIGGER_KINDS, type TriggerKind } from "../../fission/kinds";
import { unsplit } from "../../fission/split-routes";
import type { ObjectOf } from "../api/objects";

type Trigger = ObjectOf<TriggerKind>;

/** Its value is the trigger's kind. */
export const PAUSED_LABEL = "cdktf-fission/paused-trigger";

const FORMAT_VERSION = "1";
const NAME_LIMIT = 253;

export function recordName(kind: TriggerKind, triggerName: string): string {
  const prefix = `paused-${kind.toLowerCase()}-`;
  return prefix + (prefix.length + triggerName.length <= NAME_LIMIT ? triggerName : sha256Hex(triggerName));
}

export function toRecord(kind: TriggerKind, trigger: Trigger): ObjectOf<"ConfigMap"> {
  const { name, namespace, labels, annotations, ownerReferences } = trigger.metadata;
  const managedFields = trigger.metadata.managedFields?.filter((entry) => !entry.subresource);
  const metadata = { name, labels, annotations, ownerReferences, managedFields };
  // The second Function of a gradual rollout will be gone.
  const spec = { ...trigger.spec, functionref: unsplit(trigger.spec.functionref) };
  return {
    metadata: { namespace, name: recordName(kind, name), labels: { [PAUSED_LABEL]: kind } },
    data: {
      formatVersion: FORMAT_VERSION,
      pausedAt: new Date().toISOString(),
      trigger: JSON.stringify({ apiVersion: trigger.apiVersion, kind, metadata, spec }),
    },
  };
}

export interface Paused {
  readonly kind: TriggerKind;
  readonly trigger: Trigger;
  /** The stack that it came from, if a deploy has since found that the stack no longer has it. */
  readonly droppedFrom?: string;
}

export function fromRecord(record: ObjectOf<"ConfigMap">): Paused {
  const { name, namespace } = record.metadata;
  const version = record.data?.formatVersion;
  if (version && version !== FORMAT_VERSION) {
    throw new UserError(`ConfigMap "${name}" holds a paused trigger in format ${version}. Upgrade cdktf-fission.`);
  }
  const trigger = parseTrigger(record.data?.trigger ?? "");
  const kind = TRIGGER_KINDS.find((candidate) => candidate === trigger?.kind);
  if (!kind || typeof trigger?.metadata?.name !== "string" || !trigger.spec?.functionref) {
    throw new UserError(`ConfigMap "${name}" holds no readable trigger. Delete it, and deploy to restore the trigger.`);
  }
  const metadata = { ...trigger.metadata, namespace };
  return { kind, trigger: { metadata, spec: trigger.spec }, droppedFrom: record.data?.droppedFrom };
}

function parseTrigger(text: string): Partial<Trigger> | undefined {
  try {
    return JSON.parse(text) as Partial<Trigger>;
  } catch {
    return undefined;
  }
}
