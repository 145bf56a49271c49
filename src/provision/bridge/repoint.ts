import type { Cluster } from "../../cluster/api/client";
import { ignoring } from "../../cluster/api/errors";
import type { Stored } from "../../cluster/api/objects";
import { TRIGGER_KINDS, type TriggerKind } from "../../fission/kinds";
import { functionsOf } from "../../fission/triggers";
import type { Journal } from "../journal";

export interface Trigger {
  readonly kind: TriggerKind;
  readonly object: Stored<TriggerKind>;
}

export async function ownTriggers(
  cluster: Cluster,
  journal: Journal,
  namespace: string,
  kinds: readonly TriggerKind[] = TRIGGER_KINDS,
  labelSelector?: string,
): Promise<Trigger[]> {
  const lists = kinds.map(async (kind) => {
    const objects = (await cluster.list(kind, { namespace, labelSelector }).catch(ignoring("forbidden"))) ?? [];
    return objects.filter(({ metadata }) => journal.isOwn(metadata)).map((object) => ({ kind, object }));
  });
  return (await Promise.all(lists)).flat();
}

/** Has the trigger call other functions. `names` has each one's successor. */
export async function repoint(
  cluster: Cluster,
  { kind, object }: Trigger,
  names: ReadonlyMap<string, string>,
): Promise<void> {
  const { metadata, spec } = object;
  const { type, functionweights } = spec.functionref;
  const moved = functionsOf(spec.functionref).filter((name) => names.has(name));
  if (moved.length === 0) return;
  const weights = moved.flatMap((name) => [
    [name, null] as const,
    [names.get(name)!, functionweights?.[name]] as const,
  ]);
  const functionref =
    type === "name" ? { name: names.get(moved[0]!) } : { functionweights: Object.fromEntries(weights) };
  await cluster.patch(kind, metadata, { spec: { functionref } });
  if (type === "name") return;
  // Terraform removes only the weights that it manages.
  const managers = moved.reduce(
    (json, name) => json.replaceAll(`"f:${name}":{}`, `"f:${names.get(name)}":{}`),
    JSON.stringify(metadata.managedFields),
  );
  await cluster.patch(kind, metadata, { metadata: { managedFields: JSON.parse(managers) as unknown } });
}
