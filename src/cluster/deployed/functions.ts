/** Finds a function by the name that a user gives, and its Package. */
import { executorOf } from "../../fission/components/workloads";
import { LABELS } from "../../fission/labels";
import { NAME_LIMIT } from "../../fission/limits";
import { ClusterError } from "../api/errors";
import { isObjectName, type Metadata, type ObjectOf, type Stored } from "../api/objects";
import type { Session } from "../session";

export type FissionFunction = ObjectOf<"Function">;
export type FissionPackage = Stored<"Package">;

export function newestFirst(a: { metadata: Metadata }, b: { metadata: Metadata }): number {
  return (b.metadata.creationTimestamp ?? "").localeCompare(a.metadata.creationTimestamp ?? "");
}

/** The Function of that name, or else the private Function of the Job of that name. */
export async function findFunction({ cluster, namespace }: Session, name: string): Promise<FissionFunction> {
  let found = await cluster.get("Function", { namespace, name });
  if (!found && isObjectName(name) && name.length <= NAME_LIMIT) {
    [found] = (await cluster.list("Function", { namespace, labelSelector: `${LABELS.job}=${name}` })).sort(newestFirst);
  }
  if (found) return found;
  throw new ClusterError(
    "not-found",
    `No function "${name}" in namespace "${namespace}". \`cdktf-fission list\` shows the names, and --namespace looks elsewhere.`,
  );
}

/** The image of a container function, which has no Package. */
export function containerImageOf(fn: FissionFunction): string | undefined {
  return executorOf(fn) === "container" ? (fn.spec.podspec?.containers?.[0]?.image ?? "") : undefined;
}

/** Undefined for a container function. */
export async function findPackage({ cluster }: Session, fn: FissionFunction): Promise<FissionPackage | undefined> {
  if (containerImageOf(fn) !== undefined) return undefined;
  const { name = "", namespace } = fn.spec.package.packageref ?? {};
  const found = await cluster.get("Package", { name, namespace: namespace || fn.metadata.namespace });
  if (found) return found;
  throw new ClusterError("not-found", `Package "${name}" of function "${fn.metadata.name}" is gone. Deploy again.`);
}
