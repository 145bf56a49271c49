/** What Fission and KEDA make of a queue trigger: a Deployment of connectors, and a ScaledObject. Neither runs. */
import { isDeepStrictEqual } from "node:util";
import { ignoring } from "../../../cluster/api/errors";
import type { ObjectOf, Stored } from "../../../cluster/api/objects";
import { KEDA_API } from "../../../fission/components/chart";
import { internalPath, internalRouterUrl } from "../../../fission/components/services";
import { variableFor } from "../../../fission/events/queues";
import { API_VERSION, type Spec } from "../../../fission/kinds";
import { type Context, FISSION_NAMESPACE } from "../../context";
import { conditionsOf } from "../conditions";

type Trigger = Stored<"MessageQueueTrigger">;
type QueueSpec = Spec<"MessageQueueTrigger">;

const [KEDA_GROUP, KEDA_VERSION] = KEDA_API.split("/") as [string, string];

export const SCALED_OBJECT_CRD = {
  metadata: { name: `scaledobjects.${KEDA_GROUP}` },
  spec: {
    ...{ group: KEDA_GROUP, names: { kind: "ScaledObject", plural: "scaledobjects" }, scope: "Namespaced" },
    versions: [
      {
        name: KEDA_VERSION,
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
} as unknown as ObjectOf<"CustomResourceDefinition">;

/** Fission takes up only a new value, and in `metadata` only for a key that it knows. */
function merged(known: QueueSpec, next: QueueSpec): QueueSpec {
  const given = Object.entries(next).filter(
    ([key, value]) => value !== "" && key !== "messageQueueType" && key !== "metadata",
  );
  const metadata = Object.entries(known.metadata ?? {}).map(
    ([key, value]) => [key, next.metadata?.[key] ?? value] as const,
  );
  return { ...known, ...Object.fromEntries(given), ...(known.metadata && { metadata: Object.fromEntries(metadata) }) };
}

function deploymentOf(
  { release }: Context,
  { name, namespace, uid }: Trigger["metadata"],
  spec: QueueSpec,
): ObjectOf<"Deployment"> {
  const own = {
    TOPIC: spec.topic,
    HTTP_ENDPOINT: internalRouterUrl(release, FISSION_NAMESPACE) + internalPath(namespace, spec.functionref.name),
    ...{ ERROR_TOPIC: spec.errorTopic, RESPONSE_TOPIC: spec.respTopic, SOURCE_NAME: name },
    ...{ MAX_RETRIES: String(spec.maxRetries ?? 0), CONTENT_TYPE: spec.contentType },
  };
  const added = Object.entries(spec.metadata ?? {}).map(([key, value]) => [variableFor(key), value]);
  const env = [...Object.entries(own), ...added].map(([key, value]) => ({ name: key, value }));
  const labels = { app: name };
  return {
    metadata: {
      name,
      namespace,
      labels,
      ownerReferences: [{ apiVersion: API_VERSION, kind: "MessageQueueTrigger", name, uid }],
    },
    spec: {
      ...{ replicas: 0, selector: { matchLabels: labels } },
      template: {
        metadata: { labels },
        spec: { containers: [{ name, image: `${spec.messageQueueType}-connector`, env }] },
      },
    },
  };
}

export function runScaler(context: Context): void {
  const { api, store } = context;
  const seen = new Map<string, QueueSpec>();
  store.reconcile("MessageQueueTrigger", async ({ metadata, spec }) => {
    if (spec.mqtkind !== "keda") return;
    const known = seen.get(metadata.uid);
    const next = known ? merged(known, spec) : spec;
    if (known && isDeepStrictEqual(next, known)) return void seen.set(metadata.uid, spec);
    const deployment = deploymentOf(context, metadata, next);
    const present = await api.get("Deployment", metadata);
    // It leaves one that it finds when it starts, and one of an earlier trigger is about to go.
    if (known || present?.metadata.ownerReferences?.[0]?.uid !== metadata.uid) {
      const { generation } = (await api.put("Deployment", deployment)).metadata;
      await api.patch("Deployment", metadata, { status: { observedGeneration: generation } }, "status");
      const status = { conditions: conditionsOf({ Ready: { reason: "ScaledObjectReady" } }) };
      await api
        .apply("ScaledObject", { metadata: deployment.metadata, spec: {}, status })
        .catch(ignoring("not-found", "no-fission"));
    }
    seen.set(metadata.uid, next);
  });
}
