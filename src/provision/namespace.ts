import type { Cluster } from "../cluster/api/client";
import type { NamespaceInput } from "../contracts/step-inputs";
import { STAMP_ANNOTATION } from "../fission/labels";

export async function ensureNamespace(cluster: Cluster, input: NamespaceInput): Promise<void> {
  const { name, labels, annotations, stamp } = input;
  const metadata = { name, labels, annotations: { ...annotations, [STAMP_ANNOTATION]: stamp } };
  if (await cluster.get("Namespace", { name })) await cluster.patch("Namespace", { name }, { metadata });
  else await cluster.create("Namespace", { metadata });
}
