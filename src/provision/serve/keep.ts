/** The step before a site moves. */
import type { Cluster } from "../../cluster/api/client";
import { LiveFission } from "../../cluster/components/live-fission";
import { type KeepInput, NOTE } from "../../contracts/step-inputs";
import { prepareKeepers, startKeepers } from "../../shipping/sites/keepers";
import { ifAble } from "../run";

export async function keepFiles(cluster: Cluster, input: KeepInput): Promise<void> {
  const site = await cluster.get("Function", input);
  const keepers = site ? await prepareKeepers(cluster, site, input.package) : [];
  if (keepers.length === 0 || !input.waits) return;
  const warnings = await ifAble("omit", async () => startKeepers(await LiveFission.find(cluster, input), keepers));
  for (const warning of warnings ?? []) console.log(`${NOTE}${input.path}: ${warning}`);
}
