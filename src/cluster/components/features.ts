/** Whether a cluster has what an object needs in order to act. `doctor` and the deploy both ask. */
import {
  CHART_FEATURES,
  type ChartFeature,
  type ChartFeatureName,
  KEDA_API,
  STORE_VALUES,
  WARM_PODS_LIMIT,
} from "../../fission/components/chart";
import { LOGIN_VARIABLE } from "../../fission/components/services";
import { PRIVATE_PREFIX } from "../../fission/events/routes";
import { type Pod, settingOf } from "../api/objects";
import type { Session } from "../session";
import { servedKinds } from "./installation";
import { authSecretOf } from "./signer";

type Place = Pick<Session, "cluster" | "fissionNamespace">;

export async function componentPod({ cluster, fissionNamespace }: Place, name: string): Promise<Pod["spec"]> {
  return (await cluster.get("Deployment", { namespace: fissionNamespace, name }))?.spec?.template.spec;
}

/** What would have to be done for the feature to work, if anything. `amount` is how many warm pods are wanted. */
export async function fixFor(place: Place, name: ChartFeatureName, amount: number = 0): Promise<string | undefined> {
  const { value, sign, choice, isStored }: ChartFeature = CHART_FEATURES[name];
  if (name === "keda" && (await servedKinds(place.cluster, KEDA_API)).length === 0)
    return "Install KEDA (https://keda.sh/docs/latest/deploy/).";
  const pod = await componentPod(place, sign.deployment);
  if (!pod || (sign.variable && settingOf(pod, sign.variable) !== "true")) {
    const store = isStored && `It needs ${Object.keys(STORE_VALUES).join(" and ")} too.`;
    return [`Set ${value} to true in Fission's Helm values.`, store, choice?.advice].filter(Boolean).join(" ");
  }
  const limit = Number(settingOf(pod, WARM_PODS_LIMIT.variable) ?? WARM_PODS_LIMIT.default);
  return amount > limit
    ? `Raise ${WARM_PODS_LIMIT.value} from ${limit} to ${amount} in Fission's Helm values.`
    : undefined;
}

/** Why the router would answer 401 to a KEDA connector, if it would. `endpoint` is where that has been aimed. */
export function connectorRefusal(router: Pod["spec"], endpoint: string | undefined): string | undefined {
  if (!endpoint)
    return authSecretOf(router)
      ? "the router refuses its calls, since KEDA's connectors do not sign them. Deploy it with privateRoute on"
      : undefined;
  return endpoint.includes(PRIVATE_PREFIX) && settingOf(router, LOGIN_VARIABLE) === "true"
    ? "the router refuses its calls, since it asks for a login on every route (authentication.enabled). " +
        "Turn that off, or set privateRoute to false and use connectors that sign their calls"
    : undefined;
}
