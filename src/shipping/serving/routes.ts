/**
 * Before 1.25 the router keeps a copy of the Function for each route, and a change of the Function refreshes only one.
 * The others go on asking for the old Package until the route itself changes.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { ignoring } from "../../cluster/api/errors";
import type { Stored } from "../../cluster/api/objects";
import type { LiveFission } from "../../cluster/components/live-fission";
import { functionsOf } from "../../fission/triggers";

/** How long the router takes to hear of a write. */
export const ROUTER_LAG_MS = 250;

/** Changes a field that the route's type leaves unused, and restores it. 1.24 overlooks a write outside the spec. */
async function rewrite({ cluster }: LiveFission, route: Stored<"HTTPTrigger">): Promise<void> {
  const { type, name, functionweights = null } = route.spec.functionref;
  const steps =
    type === "name"
      ? [{ functionweights: functionweights ? null : {} }, { functionweights }]
      : [{ name: `${name}-` }, { name }];
  let { resourceVersion } = route.metadata;
  for (const functionref of steps) {
    const patch = { metadata: { resourceVersion }, spec: { functionref } };
    ({ resourceVersion } = (await cluster.patch("HTTPTrigger", route.metadata, patch)).metadata);
  }
}

export async function refreshRoutes(fission: LiveFission, functionName: string): Promise<void> {
  if ((await fission.release())?.has("currentRoutes")) return;
  const all = await fission.cluster.list("HTTPTrigger", { namespace: fission.namespace });
  const routes = all.filter(({ spec }) => functionsOf(spec.functionref).includes(functionName));
  // With a conflict, someone else's write has done it.
  await Promise.all(routes.map((route) => rewrite(fission, route).catch(ignoring("conflict", "not-found"))));
  if (routes.length > 0) await sleep(ROUTER_LAG_MS);
}
