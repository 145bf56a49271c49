/** Refuses a deploy of what the cluster would admit and never act on. */
import type { Cluster } from "../../cluster/api/client";
import {
  addressRefusal,
  componentPod,
  connectorRefusal,
  fixFor,
  gateRefusal,
  stateRefusal,
} from "../../cluster/components/features";
import type { FeatureNeed } from "../../contracts/step-inputs";
import { CHART_FEATURES } from "../../fission/components/chart";
import { PRIVATE_PREFIX } from "../../fission/events/private-urls";
import { LiveObjects } from "../../shipping/live-objects";
import { ifAble } from "../run";

async function problemOf(
  cluster: Cluster,
  { feature, fissionNamespace, amount, namespace }: FeatureNeed,
): Promise<string | undefined> {
  const place = { cluster, fissionNamespace };
  if (feature === "privateRoute") {
    const refusal = connectorRefusal(await componentPod(place, "router"), PRIVATE_PREFIX);
    return refusal && `${refusal}.`;
  }
  if (feature === "gate" || feature === "gateByHost") return gateRefusal(place, feature === "gateByHost");
  if (feature === "callerAddress") return addressRefusal(place);
  const fix = await fixFor(place, feature, amount);
  if (!fix && namespace) return stateRefusal(place, namespace);
  return fix && `${CHART_FEATURES[feature].title} would not work on this cluster, so nothing was written. ${fix}`;
}

export async function missingFeatures(cluster: Cluster, needs: readonly FeatureNeed[]): Promise<string[]> {
  const live = new LiveObjects(cluster);
  const problems = needs.map(async (need) => {
    const key = [need.feature, need.fissionNamespace, need.amount, need.namespace];
    const problem = await live.once(key, () => ifAble("omit", () => problemOf(cluster, need)));
    return problem ? `${need.path}: ${problem}` : [];
  });
  return (await Promise.all(problems)).flat();
}
