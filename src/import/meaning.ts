/** A tidy spec as Fission takes it: with its defaults, and without what it ignores. */
import { isDeepStrictEqual } from "node:util";
import { entrypointOf } from "../fission/code/adapted-entrypoints";
import { BUILT_IN_TOPICS, OVERRIDES } from "../fission/events/queues";
import { PRIVATE_PREFIX } from "../fission/events/private-urls";
import { DEFAULTS } from "../fission/defaults";
import { routeOf } from "../fission/events/routes";
import type { Kind, Spec } from "../fission/kinds";
import type { Container, PodSpec, Resources } from "../fission/pod-spec";
import { cpuQuantity, mebibytes, memoryQuantity, millicores } from "../fission/quantities";
import { valueAt } from "../terraform/patches";
import type { Found, Notify } from "./found";
import { isTree } from "./tidy";

type Rule<K extends Kind> = (object: Found<K>, ignore: (...paths: string[]) => void) => Spec<K>;

const EXECUTION = "InvokeStrategy.ExecutionStrategy";

const SCALER = {
  pollingInterval: DEFAULTS.queue.pollingIntervalSeconds,
  cooldownPeriod: DEFAULTS.queue.cooldownSeconds,
  minReplicaCount: DEFAULTS.queue.minConsumers,
  maxReplicaCount: DEFAULTS.queue.maxConsumers,
};

/** What Fission's CLI writes whether or not it applies. Nobody chose these, so their loss needs no word. */
const CLI_FILLERS: Record<string, unknown> = {
  concurrency: DEFAULTS.concurrency,
  requestsPerPod: DEFAULTS.requestsPerPod,
  poolsize: DEFAULTS.poolSize,
  ...SCALER,
};

function amounts(given: Record<string, string> | undefined): Record<string, string> | undefined {
  const [cpu, memory] = [millicores(given?.cpu ?? ""), mebibytes(given?.memory ?? "")];
  return (
    given && { ...given, ...(cpu && { cpu: cpuQuantity(cpu) }), ...(memory && { memory: memoryQuantity(memory) }) }
  );
}

/** Kubernetes requests each limit that has no request. */
function resourcesOf(given: Resources | undefined): Resources | undefined {
  return (
    given && { ...given, limits: amounts(given.limits), requests: amounts({ ...given.limits, ...given.requests }) }
  );
}

/** The order of variables matters only if one refers to another. */
function containerOf(given: Container | undefined, name: string): Container | undefined {
  if (!given || Object.keys(given).every((key) => key === "name")) return undefined;
  const isOrdered = given.env?.some(({ value }) => String(value).includes("$("));
  const env = (isOrdered ? given.env : given.env?.toSorted((a, b) => (a.name < b.name ? -1 : 1)))?.map((variable) => ({
    ...variable,
    value: variable.value === undefined || variable.value === "" ? undefined : String(variable.value),
  }));
  return { ...given, name, env, resources: resourcesOf(given.resources) };
}

/** Fission's CLI writes a pod spec that only names the main container. */
function podSpecOf(given: PodSpec | undefined, main: string): PodSpec | undefined {
  return isDeepStrictEqual(given, { containers: [{ name: main }] }) ? undefined : given;
}

const environment: Rule<"Environment"> = ({ name, spec }, ignore) => {
  const { version = 1, runtime, builder } = spec;
  if (version < 3) ignore("poolsize");
  if (builder?.image && version === 1) ignore("builder");
  return {
    ...spec,
    version,
    runtime: {
      ...runtime,
      container: containerOf(runtime?.container, name),
      podspec: podSpecOf(runtime?.podspec, name),
    },
    builder: !builder?.image
      ? undefined
      : {
          ...builder,
          container: containerOf(builder.container, "builder"),
          podspec: podSpecOf(builder.podspec, "builder"),
        },
    resources: resourcesOf(spec.resources),
  };
};

const fn: Rule<"Function"> = ({ namespace, spec }, ignore) => {
  const given = spec.InvokeStrategy?.ExecutionStrategy;
  const { ExecutorType = "poolmgr", SpecializationTimeout = DEFAULTS.specializationSeconds } = given ?? {};
  if (ExecutorType === "poolmgr")
    ignore(
      "resources",
      ...["MinScale", "MaxScale", "TargetCPUPercent", "hpaMetrics", "hpaBehavior"].map((key) => `${EXECUTION}.${key}`),
    );
  else ignore("concurrency", "requestsPerPod", "retainPods", "onceOnly");
  const here = <T extends { namespace?: string }>(reference: T): T => ({ namespace, ...reference });
  const { packageref, functionName } = spec.package ?? {};
  return {
    functionTimeout: DEFAULTS.timeoutSeconds,
    idletimeout: DEFAULTS.idleTimeoutSeconds,
    concurrency: DEFAULTS.concurrency,
    requestsPerPod: DEFAULTS.requestsPerPod,
    ...spec,
    ...(ExecutorType === "container"
      ? { environment: undefined!, package: undefined! }
      : {
          environment: here(spec.environment),
          package: {
            packageref: here({ ...packageref, resourceversion: undefined }),
            functionName: functionName && entrypointOf(functionName),
          },
        }),
    InvokeStrategy: { StrategyType: "execution", ExecutionStrategy: { ...given, ExecutorType, SpecializationTimeout } },
    secrets: spec.secrets?.map(here),
    configmaps: spec.configmaps?.map(here),
    podspec: spec.podspec && {
      ...spec.podspec,
      containers: spec.podspec.containers?.map((container) => ({
        ...container,
        ports: container.ports?.map((port) => ({ protocol: "TCP", ...port })),
      })),
    },
    streaming: spec.streaming && { protocol: "auto", ...spec.streaming },
  };
};

const route: Rule<"HTTPTrigger"> = ({ spec }, ignore) => {
  const { methods, path, isPrefix } = routeOf(spec);
  const isFiller = spec.ingressconfig?.host === "*" && Object.keys(spec.ingressconfig).length <= 2;
  if (!spec.createingress && !isFiller) ignore("ingressconfig");
  if (!isPrefix) ignore("keepPrefix");
  else ignore("relativeurl");
  return {
    ...spec,
    [isPrefix ? "prefix" : "relativeurl"]: path,
    method: undefined,
    methods: methods.length > 0 ? [...methods] : undefined,
    ingressconfig: spec.createingress ? spec.ingressconfig : undefined,
  };
};

const RULES: { readonly [K in Kind]?: Rule<K> } = {
  Environment: environment,
  Function: fn,
  HTTPTrigger: route,
  Package: ({ namespace, spec }, ignore) => {
    if (!spec.source?.url && !spec.source?.literal) ignore("buildcmd");
    return { ...spec, environment: { ...spec.environment, namespace: spec.environment?.namespace ?? namespace } };
  },
  TimeTrigger: ({ spec }) => ({ ...DEFAULTS.schedule, ...spec }),
  KubernetesWatchTrigger: ({ namespace, spec }, ignore) => {
    ignore("labelselector");
    const type = ["Pod", "Service", "ReplicationController", "Job"].find(
      (kind) => kind.toLowerCase() === spec.type?.toLowerCase(),
    );
    return { ...spec, namespace: spec.namespace ?? namespace, type: type ?? spec.type };
  },
  MessageQueueTrigger: ({ spec }, ignore) => {
    const { contentType } = DEFAULTS.queue;
    // Another stack's secret.
    if (spec.metadata?.httpEndpoint?.includes(PRIVATE_PREFIX)) ignore(...OVERRIDES.map((key) => `metadata.${key}`));
    if (spec.mqtkind === "keda") return { contentType, ...SCALER, ...spec };
    const isRead = (key: string): boolean => key === "pollingInterval" && spec.messageQueueType === BUILT_IN_TOPICS;
    ignore("metadata", "secret", "podspec", ...Object.keys(SCALER).filter((key) => !isRead(key)));
    return { contentType, ...spec, mqtkind: "fission" };
  },
};

export function meaningOf<K extends Kind>(object: Found<K>, notify: Notify = () => {}): Found<K> {
  const ignored: string[] = [];
  const rule = RULES[object.kind];
  // Through JSON, which drops what is undefined.
  const spec = JSON.parse(
    JSON.stringify(rule?.(object, (...paths) => ignored.push(...paths)) ?? object.spec),
  ) as Spec<K>;
  for (const path of ignored) {
    const [given, keys] = [valueAt(object.spec, path), path.split(".")];
    if (given !== undefined && given !== CLI_FILLERS[path])
      notify("differs", `spec.${path}`, "Left out, since it has no effect there");
    const parent = keys.length > 1 ? valueAt(spec, keys.slice(0, -1).join(".")) : spec;
    if (isTree(parent)) delete parent[keys.at(-1)!];
  }
  return { ...object, spec };
}
