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
import { PRIVATE_PREFIX } from "../../fission/events/private-urls";
import { fissionFrom } from "../../fission/releases";
import { hasReason } from "../api/errors";
import { type Pod, settingOf } from "../api/objects";
import type { Session } from "../session";
import { readRelease, servedKinds } from "./installation";
import { authSecretOf } from "./signer";

type Place = Pick<Session, "cluster" | "fissionNamespace">;

/** The pod spec of one of the chart's Deployments. A deployer may see only its pods. */
export async function componentPod(
  { cluster, fissionNamespace: namespace }: Place,
  name: string,
): Promise<Pod["spec"]> {
  try {
    return (await cluster.get("Deployment", { namespace, name }))?.spec?.template.spec;
  } catch (error) {
    if (!hasReason(error, "forbidden")) throw error;
    const isOwn = ({ metadata: { generateName, labels } }: Pod): boolean =>
      generateName === `${name}-${labels?.["pod-template-hash"]}-`;
    const pods = (await cluster.list("Pod", { namespace })).filter(isOwn);
    return pods.sort((a, b) => b.metadata.creationTimestamp!.localeCompare(a.metadata.creationTimestamp!))[0]?.spec;
  }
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

/** A pod's token for state is made from Fission's master, which only static tenancy copies to its namespace. */
export async function stateRefusal(place: Place, namespace: string): Promise<string | undefined> {
  const executor = await componentPod(place, "executor");
  const [tenancy = "static", master] = [settingOf(executor, "FISSION_TENANCY_MODE"), authSecretOf(executor)];
  if (tenancy === "static" || !master || (await place.cluster.get("Secret", { namespace, name: master.name })))
    return undefined;
  return `with tenancy.mode ${tenancy}, Fission gives the pods in "${namespace}" no token for state, so nothing was written. Use static tenancy.`;
}

/** Why a gate could not guard a route, or not pass its calls on. */
export async function gateRefusal(place: Place, isByHost: boolean): Promise<string | undefined> {
  const router = await componentPod(place, "router");
  if (settingOf(router, LOGIN_VARIABLE) === "true")
    return "auth and rateLimit cannot work while Fission's router asks for its own login on every route. Set authentication.enabled to false in Fission's Helm values.";
  const release = await readRelease({ ...place, namespace: place.fissionNamespace }, router);
  if (release && !release.has("internalRouter"))
    return `this cluster has Fission ${release.name}, where every function is public under its name. auth and rateLimit hold on ${fissionFrom("internalRouter")}.`;
  if (release && isByHost && !release.has("routePrecedence"))
    return `this cluster has Fission ${release.name}, on which a gate reaches a function in another way. Set fissionVersion to "${release.name}".`;
  return undefined;
}

/** Why the router would not see its callers' addresses, if it would not. Fission's chart has no value for the policy. */
export async function addressRefusal({ cluster, fissionNamespace: namespace }: Place): Promise<string | undefined> {
  const { spec } = (await cluster.get("Service", { namespace, name: "router" })) ?? {};
  if (spec?.externalTrafficPolicy !== "Cluster") return undefined;
  return (
    "all outside callers would share one rateLimit, since the router's Service hides them behind a node's address. Run " +
    `kubectl -n ${namespace} patch service router -p '{"spec":{"externalTrafficPolicy":"Local"}}'. ` +
    "If their addresses do arrive, set rateLimit.trustedProxies to the number of proxies before the router, which may be 0."
  );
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
