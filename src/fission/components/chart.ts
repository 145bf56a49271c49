/** Fission's Helm chart: where it is published, and what must be switched on in it for a feature to do anything. */

export const CHART = { name: "fission-all", repository: "https://fission.github.io/fission-charts" } as const;

export function crdsUrlOf(version: string): string {
  return `https://raw.githubusercontent.com/fission/fission/v${version}/crds/v1`;
}

/** What only the cluster's owner can decide. */
export interface Choice {
  /** It is made once one of these Helm values is true, or with `anyValue` once one is set at all. */
  readonly values: readonly string[];
  readonly anyValue?: boolean;
  readonly advice: string;
}

export interface ChartFeature {
  /** As users know it. */
  readonly title: string;
  /** The dotted path of the Helm value that switches it on. */
  readonly value: string;
  /** What shows that it is on: a Deployment of the chart's, or a variable of that Deployment that is "true". */
  readonly sign: { readonly deployment: string; readonly variable?: string };
  readonly choice?: Choice;
  /** It keeps its data in the store, which must be on too. */
  readonly isStored?: boolean;
}

export const CHART_FEATURES = {
  canary: {
    title: "a Canary",
    value: "canaryDeployment.enabled",
    sign: { deployment: "canaryconfig" },
    choice: {
      values: ["prometheus.serviceEndpoint"],
      anyValue: true,
      advice: "Set prometheus.serviceEndpoint to the URL of a Prometheus that scrapes Fission's routers.",
    },
  },
  gateway: {
    title: "a route with a gateway",
    value: "gatewayAPI.enabled",
    sign: { deployment: "router", variable: "GATEWAY_API_ENABLED" },
  },
  tool: {
    title: "a function with a tool",
    value: "mcp.enabled",
    sign: { deployment: "mcp" },
    choice: {
      values: ["authentication.enabled", "mcp.allowInsecure"],
      advice:
        "Set authentication.enabled to true, with which every route asks for a login too. Or set mcp.allowInsecure to true, with which whoever reaches the MCP server can call every tool.",
    },
  },
  keda: {
    title: "a queue trigger",
    value: "mqt_keda.enabled",
    sign: { deployment: "mqtrigger-keda" },
  },
  kafka: {
    title: "a Kafka trigger without KEDA",
    value: "kafka.enabled",
    sign: { deployment: "mqtrigger-kafka" },
    choice: { values: ["kafka.brokers"], anyValue: true, advice: "Set kafka.brokers to their addresses." },
  },
  backgroundCalls: {
    title: "a background call",
    value: "asyncInvocation.enabled",
    sign: { deployment: "router", variable: "ASYNC_INVOCATION_ENABLED" },
    isStored: true,
  },
  workflows: { title: "a Workflow", value: "workflows.enabled", sign: { deployment: "workflow" }, isStored: true },
  state: { title: "state", value: "functionState.enabled", sign: { deployment: "statesvc" }, isStored: true },
  topics: {
    title: "a subscription",
    value: "eventing.enabled",
    sign: { deployment: "mqtrigger-statestore" },
    isStored: true,
  },
  warmPods: {
    title: "warmPods",
    value: "executor.provisionedConcurrency.enabled",
    sign: { deployment: "executor", variable: "EXECUTOR_PROVISIONED_CONCURRENCY_ENABLED" },
  },
} satisfies Record<string, ChartFeature>;

/** With a volume of its own. The other mode, `external`, takes a Postgres. */
export const STORE_VALUES = { "statestore.enabled": true, "statestore.mode": "embedded" } as const;

/** Fission cuts a function's `warmPods` down to this. */
export const WARM_PODS_LIMIT = {
  value: "executor.provisionedConcurrency.maxPerFunction",
  variable: "EXECUTOR_PROVISIONED_MAX_PER_FUNCTION",
  default: 20,
} as const;

export const KEDA_API = "keda.sh/v1alpha1";

export type ChartFeatureName = keyof typeof CHART_FEATURES;

export function isChartFeature(name: string): name is ChartFeatureName {
  return Object.hasOwn(CHART_FEATURES, name);
}

/** By Helm value, the Prometheus Operator's kind that it creates. Without that kind the release would fail. */
export const MONITORS = { serviceMonitor: "servicemonitors", podMonitor: "podmonitors" } as const;
export const MONITORING_GROUP = "monitoring.coreos.com";

/** A key of a Secret in Fission's namespace, which the chart draws at random for each upgrade. */
export interface DrawnCredential {
  readonly secret: string;
  readonly key: string;
  /** The section and key of a Helm value that sets it instead. */
  readonly value?: readonly [string, string];
}

export const DRAWN_CREDENTIALS: readonly DrawnCredential[] = [
  { secret: "router", key: "password" },
  { secret: "router", key: "jwtSigningKey", value: ["authentication", "jwtSigningKey"] },
  { secret: "influxdb", key: "password" },
];
