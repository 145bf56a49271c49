/**
 * A copy of a release's Package, which Terraform does not know and so does not delete. Releases with the same archive
 * share one. Their records own it, so Kubernetes removes it with the last of them, and Fission then prunes its archive.
 */
import pRetry from "p-retry";
import { sha256Hex } from "../../base/bytes";
import type { Cluster } from "../../cluster/api/client";
import { hasReason } from "../../cluster/api/errors";
import type { Metadata } from "../../cluster/api/objects";
import type { FissionPackage } from "../../cluster/deployed/functions";
import { KEPT_PREFIX } from "../../cluster/deployed/releases";
import { API_VERSION, type Kind } from "../../fission/kinds";
import { LABELS } from "../../fission/labels";

export type OwnerReference = NonNullable<Metadata["ownerReferences"]>[number];

export function ownerReference(kind: Kind, { name, uid = "" }: Metadata): OwnerReference {
  return { apiVersion: API_VERSION, kind, name, uid };
}

export function keptNameOf({ metadata, spec }: FissionPackage): string {
  if (metadata.labels?.[LABELS.keptCode]) return metadata.name;
  return KEPT_PREFIX + sha256Hex(JSON.stringify(spec.deployment)).slice(0, 16);
}

/** Fission builds nothing for a Package that has a deployment. The source stays so that it can be read. */
export async function keepCode(cluster: Cluster, original: FissionPackage, added: OwnerReference[]): Promise<void> {
  const ref = { name: keptNameOf(original), namespace: original.metadata.namespace };
  const attempt = async (): Promise<unknown> => {
    const copy = await cluster.get("Package", ref);
    if (!copy) {
      const metadata = { ...ref, labels: { [LABELS.keptCode]: "true" }, ownerReferences: added };
      return cluster.create("Package", { metadata, spec: original.spec });
    }
    const { resourceVersion, ownerReferences: owners = [] } = copy.metadata;
    const missing = added.filter(({ uid }) => !owners.some((owner) => owner.uid === uid));
    const metadata = { resourceVersion, ownerReferences: [...owners, ...missing] };
    return missing.length > 0 && cluster.patch("Package", ref, { metadata });
  };
  // Fission writes its status, and Kubernetes drops the owners that have gone.
  await pRetry(attempt, { minTimeout: 50, shouldRetry: ({ error }) => hasReason(error, "conflict", "not-found") });
}
