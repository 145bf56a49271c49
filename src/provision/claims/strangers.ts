import type { Cluster } from "../../cluster/api/client";
import { ignoring } from "../../cluster/api/errors";
import type { Stored } from "../../cluster/api/objects";
import type { ClaimsInput } from "../../contracts/step-inputs";
import { STATE_ANNOTATION } from "../../fission/labels";

/** The routes that this state has not made: the cluster's, or those of the stack's namespaces if no more may be read. */
export async function strangersOf(
  cluster: Cluster,
  { routes, accesses, state }: ClaimsInput,
): Promise<Stored<"HTTPTrigger">[]> {
  const namespaces = [...new Set([...routes, ...accesses].map(({ namespace }) => namespace))];
  if (namespaces.length === 0) return [];
  const list = (namespace?: string): Promise<Stored<"HTTPTrigger">[] | undefined> =>
    cluster.list("HTTPTrigger", { namespace }).catch(ignoring("forbidden"));
  const all = (await list()) ?? (await Promise.all(namespaces.map(list))).flatMap((found) => found ?? []);
  return all.filter(({ metadata }) => metadata.annotations?.[STATE_ANNOTATION] !== state);
}
