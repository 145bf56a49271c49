import type { Cluster } from "../cluster/client";
import { LABELS } from "../fission/labels";

export interface SweepInput {
  /** The namespace and name of each declared Package. */
  readonly current: readonly [namespace: string, name: string][];
}

/** Deletes the other copies of the declared Packages, unless a Function uses one. */
export async function sweepPackages(cluster: Cluster, { current }: SweepInput): Promise<void> {
  for (const namespace of new Set(current.map(([home]) => home))) {
    const declared = new Set(current.filter(([home]) => home === namespace).map(([, name]) => name));
    const packages = await cluster.listMetadata("Package", { namespace, labelSelector: LABELS.package });
    const familyOf = (metadata: (typeof packages)[number]): string | undefined => metadata.labels?.[LABELS.package];
    const families = new Set(packages.filter(({ name }) => declared.has(name)).map(familyOf));
    const copies = packages.filter((metadata) => !declared.has(metadata.name) && families.has(familyOf(metadata)));
    if (copies.length === 0) continue;
    const functions = await cluster.list("Function", { namespace });
    const used = new Set(functions.map(({ spec }) => spec.package.packageref?.name));
    for (const { name } of copies) if (!used.has(name)) await cluster.delete("Package", { namespace, name });
  }
}
