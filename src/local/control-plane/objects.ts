/** What the stand-ins put into the objects that they write. */
import type { V1OwnerReference } from "@kubernetes/client-node";
import type { DeleteOptions } from "../../cluster/api/client";
import { type ObjectKind, type ObjectRef, resourceOf, type StoredMetadata } from "../../cluster/api/objects";

/** No kubelet would end a Pod's grace period. */
export const AT_ONCE: DeleteOptions = { gracePeriodSeconds: 0 };

export function keyOf({ namespace, name }: ObjectRef): string {
  return `${namespace ?? ""}/${name}`;
}

/** The `ownerReferences` that have an object removed with `owner`. */
export function ownedBy(
  kind: ObjectKind,
  { metadata: { name, uid } }: { metadata: StoredMetadata },
): V1OwnerReference[] {
  return [{ apiVersion: resourceOf(kind).apiVersion, kind, name, uid }];
}

/** The time as Kubernetes writes it, in whole seconds. */
export function timestamp(): string {
  return new Date().toISOString().replace(/\.\d+Z$/, "Z");
}
