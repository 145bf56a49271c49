/** Whether Fission's Helm values have what the objects of a namespace need. An Installation sees to the same. */
import { CHART_FEATURES, type ChartFeatureName, MONITORING_GROUP, MONITORS } from "../../fission/components/chart";
import { BUILT_IN_TOPICS } from "../../fission/events/queues";
import type { Kind, Spec } from "../../fission/kinds";
import { ignoring } from "../api/errors";
import { componentPod, connectorRefusal, fixFor } from "../components/features";
import type { Session } from "../session";
import type { Finding } from "./check";

const LISTED_NAMES = 5;

const using =
  <K extends Kind>(kind: K, isUser: (spec: Spec<K>) => unknown) =>
  async ({ cluster, namespace }: Session): Promise<string[]> => {
    const objects =
      (await cluster
        .list(kind, { namespace })
        .catch(ignoring("no-fission", ...(kind === "Workflow" ? (["forbidden"] as const) : [])))) ?? [];
    return objects.filter(({ spec }) => isUser(spec as Spec<K>)).map(({ metadata }) => metadata.name);
  };

/** The names of the objects that need each feature. */
const USERS: Record<ChartFeatureName, (session: Session) => Promise<string[]>> = {
  canary: using("CanaryConfig", () => true),
  gateway: using("HTTPTrigger", ({ routeConfig }) => routeConfig?.provider === "gateway"),
  tool: using("Function", ({ tool }) => tool),
  keda: using("MessageQueueTrigger", ({ mqtkind }) => mqtkind === "keda"),
  kafka: using(
    "MessageQueueTrigger",
    ({ mqtkind, messageQueueType }) => mqtkind !== "keda" && messageQueueType !== BUILT_IN_TOPICS,
  ),
  backgroundCalls: async (session) => [
    ...(await using("Function", ({ invocation }) => invocation)(session)),
    ...(await using("HTTPTrigger", ({ invocationMode }) => invocationMode)(session)),
  ],
  workflows: using("Workflow", () => true),
  state: using("Function", ({ state }) => state),
  topics: using("MessageQueueTrigger", ({ messageQueueType }) => messageQueueType === BUILT_IN_TOPICS),
  warmPods: using("Function", ({ provisionedConcurrency }) => provisionedConcurrency),
};

function listed(names: readonly string[]): string {
  const more = names.length - LISTED_NAMES;
  return names.slice(0, LISTED_NAMES).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** Undefined if nothing needs it. */
async function checkFeature(session: Session, name: ChartFeatureName): Promise<Finding | undefined> {
  const users = await USERS[name](session);
  if (users.length === 0) return undefined;
  const { title, value } = CHART_FEATURES[name];
  const fix = await fixFor(session, name);
  if (!fix) return { status: "ok", detail: `${value} is on` };
  return { status: "failed", detail: `${title} does nothing here: ${listed(users)}`, fix };
}

/** Undefined when there is nothing to warn of. */
async function checkQueueCalls(session: Session): Promise<Finding | undefined> {
  if ((await USERS.keda(session)).length === 0) return undefined;
  const router = await componentPod(session, "router");
  const refusalOf = ({ mqtkind, metadata }: Spec<"MessageQueueTrigger">): string | undefined =>
    mqtkind === "keda" ? connectorRefusal(router, metadata?.httpEndpoint) : undefined;
  const refused = (await session.cluster.list("MessageQueueTrigger", { namespace: session.namespace })).filter(
    ({ spec }) => refusalOf(spec),
  );
  if (refused.length === 0) return undefined;
  const [cause, fix] = refusalOf(refused[0]!.spec)!.split(". ");
  return {
    status: "unknown",
    detail: `${listed(refused.map(({ metadata }) => metadata.name))}: ${cause}`,
    fix: `${fix}.`,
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

export function chartChecks(session: Session): [name: string, Promise<Finding | undefined>][] {
  const features = Object.keys(CHART_FEATURES) as ChartFeatureName[];
  return [
    ...features.map((name): [string, Promise<Finding | undefined>] => [name, checkFeature(session, name)]),
    ["queues", checkQueueCalls(session)],
    ["monitors", checkMonitors(session)],
  ];
}
