/** The step before a site moves, and before a new one gets its route. */
import type { Cluster } from "../../cluster/api/client";
import type { Stored } from "../../cluster/api/objects";
import { LiveFission } from "../../cluster/components/live-fission";
import { type KeepInput, NOTE } from "../../contracts/step-inputs";
import { protectionOf } from "../../fission/events/protection";
import { routeOf } from "../../fission/events/routes";
import { isSite, prepareKeepers, startKeepers } from "../../shipping/sites/keepers";
import { ifAble } from "../run";

/** During a rename, that is a copy of the site's former self. */
async function otherSiteAt(
  cluster: Cluster,
  { name, namespace, address }: KeepInput,
): Promise<Stored<"Function"> | undefined> {
  const routes = await cluster.list("HTTPTrigger", { namespace });
  const other = routes
    .filter(({ spec }) => routeOf(spec).host === address!.host && routeOf(spec).path === address!.path)
    .map((route) => routes.find(({ metadata }) => metadata.name === protectionOf(route.metadata)?.inner) ?? route)
    .map(({ spec }) => spec.functionref.name)
    .find((each) => each && each !== name);
  const fn = other ? await cluster.get("Function", { name: other, namespace }) : undefined;
  return fn && isSite(fn) ? fn : undefined;
}

export async function keepFiles(cluster: Cluster, input: KeepInput): Promise<void> {
  const site = await cluster.get("Function", input);
  const former = input.address ? await otherSiteAt(cluster, input) : site;
  const keepers = site && former ? await prepareKeepers(cluster, site, input.package, former) : [];
  if (keepers.length === 0 || !input.waits) return;
  const warnings = await ifAble("omit", async () => startKeepers(await LiveFission.find(cluster, input), keepers));
  for (const warning of warnings ?? []) console.log(`${NOTE}${input.path}: ${warning}`);
}
