/** Whether Fission's Helm values have what the objects of a namespace need. An Installation sees to the same. */
import {
  CHART_FEATURES,
  type ChartFeature,
  type ChartFeatureName,
  MONITORING_GROUP,
  MONITORS,
} from "../../fission/components/chart";
import type { Kind, Spec } from "../../fission/kinds";
import { ignoring } from "../api/errors";
import type { Layout } from "../permissions";
import type { Session } from "../session";
import type { Finding } from "./check";

const LISTED_NAMES = 5;

const using =
  <K extends Kind>(kind: K, isUser: (spec: Spec<K>) => unknown) =>
  async ({ cluster, namespace }: Session): Promise<string[]> => {
    const objects = (await cluster.list(kind, { namespace }).catch(ignoring("no-fission"))) ?? [];
    return objects.filter(({ spec }) => isUser(spec as Spec<K>)).map(({ metadata }) => metadata.name);
  };

/** The names of the objects that need each feature. */
const USERS: Record<ChartFeatureName, (session: Session) => Promise<string[]>> = {
  canary: using("CanaryConfig", () => true),
  gateway: using("HTTPTrigger", ({ routeConfig }) => routeConfig?.provider === "gateway"),
  tool: using("Function", ({ tool }) => tool),
  keda: using("MessageQueueTrigger", ({ mqtkind }) => mqtkind === "keda"),
  kafka: using("MessageQueueTrigger", ({ mqtkind }) => mqtkind !== "keda"),
};

function listed(names: readonly string[]): string {
  const more = names.length - LISTED_NAMES;
  return names.slice(0, LISTED_NAMES).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** Undefined if nothing needs it. */
async function checkFeature(session: Session, name: ChartFeatureName): Promise<Finding | undefined> {
  const users = await USERS[name](session);
  if (users.length === 0) return undefined;
  const { title, value, sign, choice }: ChartFeature = CHART_FEATURES[name];
  const deployment = await session.cluster.get("Deployment", {
    namespace: session.fissionNamespace,
    name: sign.deployment,
  });
  const variables = deployment?.spec?.template.spec?.containers[0]?.env ?? [];
  const isOn = sign.variable
    ? variables.some((each) => each.name === sign.variable && each.value === "true")
    : deployment;
  if (isOn) return { status: "ok", detail: `${value} is on` };
  const fix = [`Set ${value} to true in Fission's Helm values.`, choice?.advice].filter(Boolean).join(" ");
  return { status: "failed", detail: `${title} does nothing here: ${listed(users)}`, fix };
}

/** Undefined when there is nothing to warn of. */
async function checkQueueSigning(session: Session, { authSecret }: Layout): Promise<Finding | undefined> {
  const names = authSecret ? await USERS.keda(session) : [];
  if (names.length === 0) return undefined;
  return {
    status: "unknown",
    detail: `KEDA's connectors do not sign their calls, so the router answers 401 to the messages of ${listed(names)}. Redis loses each such message`,
    fix: "Set internalAuth.enabled=false in Fission's Helm values. Then any pod that can reach Fission's services can call every function, and read or delete stored archives.",
  };
}

/** Undefined on a cluster with no Prometheus Operator. */
async function checkMonitors({ cluster }: Session): Promise<Finding | undefined> {
  const request = {
    path: `/apis/${MONITORING_GROUP}/v1/${MONITORS.serviceMonitor}`,
    query: { fieldSelector: "metadata.name=router-monitor" },
    action: `list ${MONITORS.serviceMonitor}.${MONITORING_GROUP}`,
  };
  // RBAC refuses before the API server says whether it has the kind.
  const found = await cluster.server
    .json<{ items: unknown[] }>(request)
    .catch(ignoring("not-found", "no-fission", "forbidden"));
  if (!found) return undefined;
  if (found.items.length > 0) return { status: "ok", detail: "the routers have a ServiceMonitor" };
  return {
    status: "unknown",
    detail: "the Prometheus Operator has no monitor for Fission, so canaries and history may have no metrics",
    fix: "Set serviceMonitor.enabled to true in Fission's Helm values.",
  };
}

export function chartChecks(session: Session, layout: Layout): [name: string, Promise<Finding | undefined>][] {
  const features = Object.keys(CHART_FEATURES) as ChartFeatureName[];
  return [
    ...features.map((name): [string, Promise<Finding | undefined>] => [name, checkFeature(session, name)]),
    ["queues", checkQueueSigning(session, layout)],
    ["monitors", checkMonitors(session)],
  ];
}
