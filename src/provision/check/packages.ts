/** In a large stack a check does not wait for its Package in Terraform's graph, so it waits here. */
import { UserError } from "../../base/user-error";
import { until } from "../../base/waiting";
import type { Cluster } from "../../cluster/api/client";
import { isUsable } from "../../cluster/deployed/builds";
import type { FunctionCheck } from "../../contracts/step-inputs";
import { LABELS, NOT_OF_RELEASES } from "../../fission/labels";

/** How long Terraform may go without creating one. */
const PATIENCE_SECONDS = 300;

const prefixOf = ({ spec }: FunctionCheck): string => spec.package.packageref!.name!;

async function find(cluster: Cluster, item: FunctionCheck): Promise<FunctionCheck | undefined> {
  const { namespace, spec } = item;
  // The prefix is the Package's label and its key.
  const labelSelector = `${LABELS.package}=${prefixOf(item).replace(/-\w+-$/, "")}`;
  const family = await cluster.list("Package", { namespace, labelSelector });
  const found = family.find((each) => each.metadata.name.startsWith(prefixOf(item)) && isUsable(each));
  const packageref = found && { ...spec.package.packageref, namespace, name: found.metadata.name };
  return packageref && { ...item, spec: { ...spec, package: { ...spec.package, packageref } } };
}

async function thoseCreated(cluster: Cluster, items: readonly FunctionCheck[]): Promise<FunctionCheck[]> {
  const prefixes = new Set<string>();
  for (const namespace of new Set(items.map((item) => item.namespace)))
    for (const { name } of await cluster.listMetadata("Package", { namespace, labelSelector: NOT_OF_RELEASES }))
      prefixes.add(name.replace(/\w+$/, ""));
  return items.filter((item) => prefixes.has(prefixOf(item)));
}

/** `items`, each with its Package's whole name. */
export async function withPackages(
  cluster: Cluster,
  items: readonly FunctionCheck[],
  patienceSeconds: number = PATIENCE_SECONDS,
): Promise<FunctionCheck[]> {
  const whole = new Map(items.filter(({ hasPrefix }) => !hasPrefix).map((item) => [item, item]));
  while (whole.size < items.length) {
    const missing = items.filter((item) => !whole.has(item));
    const hasGained = await until(patienceSeconds, async () => {
      // Most of them may be still to come.
      for (const item of missing.length > 1 ? await thoseCreated(cluster, missing) : missing) {
        const found = await find(cluster, item);
        if (found) whole.set(item, found);
      }
      return missing.some((item) => whole.has(item));
    });
    if (hasGained) continue;
    throw new UserError(
      `${missing[0]!.path}: Terraform has not created its Package within ${patienceSeconds} s, so no function has moved. If no other error says why, raise -parallelism above 1.`,
    );
  }
  return items.map((item) => whole.get(item)!);
}
