import type { Cluster } from "../cluster/client";
import { STAMP_ANNOTATION } from "../fission/labels";
import type { NamespaceInput } from "../step-inputs";

export async function ensureNamespace(cluster: Cluster, input: NamespaceInput): Promise<void> {
  const { name, labels, annotations, stamp } = input;
  const metadata = { name, labels, annotations: { ...annotations, [STAMP_ANNOTATION]: stamp } };
  if (await cluster.get("Namespace", { name })) await cluster.patch("Namespace", { name }, { metadata });
  else await cluster.create("Namespace", { metadata });
}
