/** What Fission's Helm chart leaves in a cluster, for tools that look there. The Deployments run nothing. */
import { randomBytes } from "node:crypto";
import type { V1Container } from "@kubernetes/client-node";
import { ignoring } from "../../cluster/api/errors";
import { RECORDER } from "../../cluster/deployed/local-records";
import { CHART_FEATURES, type ChartFeature } from "../../fission/components/chart";
import {
  EXECUTOR_LABELS,
  EXECUTOR_PORT,
  FUNCTION_SERVICES_VARIABLE,
  INTERNAL_ROUTER_PORT,
  METRICS_PORT,
  ROUTER_LABELS,
  ROUTER_PORT,
  SERVICES,
  STORAGE_LABELS,
  STORAGE_PORT,
} from "../../fission/components/services";
import { AUTH_SECRET, AUTH_VARIABLE } from "../../fission/components/signing";
import type { Release } from "../../fission/releases";
import { type Context, FISSION_NAMESPACE } from "../context";
import type { ServicePorts } from "../hosts/cluster-dns";
import type { LocalNode } from "../node/local-node";
import { PodLog } from "../node/pod-log";
import type { StorePorts } from "./store/stored-work";

export const NAMESPACES_VARIABLE = "FISSION_RESOURCE_NAMESPACES";

const COMPONENT_LABELS = {
  router: ROUTER_LABELS,
  storagesvc: STORAGE_LABELS,
  executor: EXECUTOR_LABELS,
  buildermgr: { svc: "buildermgr" },
  timer: { svc: "timer" },
  kubewatcher: { svc: "kubewatcher" },
} as const;

export type Component = keyof typeof COMPONENT_LABELS;
export const COMPONENTS = Object.keys(COMPONENT_LABELS) as Component[];

/** The loopback ports of the stand-ins. */
export interface Ports {
  readonly router: number;
  /** Absent before Fission 1.23. */
  readonly internalRouter?: number;
  readonly storage: number;
  readonly executor: number;
  readonly routerMetrics: number;
  readonly executorMetrics: number;
  /** A socket file. */
  readonly recorder: string;
}

export function versionOf(release: Release): string {
  return `${release.name}.0`;
}

/** Every feature is on, so that any stack deploys. What the local cluster only stores, it says so of. */
function signsOf(release: Release): ChartFeature["sign"][] {
  const features: ChartFeature[] = Object.values(CHART_FEATURES);
  const isNew = (feature: ChartFeature): boolean => feature.isStored ?? feature === CHART_FEATURES.warmPods;
  return features.filter((feature) => !isNew(feature) || release.has("backgroundCalls")).map(({ sign }) => sign);
}

function containerOf(name: string, release: Release): V1Container {
  const tenancy = release.has("tenant") ? [{ name: "FISSION_TENANCY_MODE", value: "dynamic" }] : [];
  const services = release.has("functionServices") ? [{ name: FUNCTION_SERVICES_VARIABLE, value: "true" }] : [];
  const master = release.has("internalRouter")
    ? [{ name: AUTH_VARIABLE, valueFrom: { secretKeyRef: AUTH_SECRET } }]
    : [];
  const switches = signsOf(release).flatMap(({ deployment, variable }) =>
    deployment === name && variable ? { name: variable, value: "true" } : [],
  );
  const driver = name === CHART_FEATURES.topics.sign.deployment ? [{ name: "STATESTORE_DRIVER", value: "client" }] : [];
  return {
    name,
    image: `ghcr.io/fission/fission-bundle:v${versionOf(release)}`,
    env: [
      { name: "FISSION_DEFAULT_NAMESPACE", value: "default" },
      { name: NAMESPACES_VARIABLE, value: "default" },
      ...tenancy,
      ...services,
      ...master,
      ...switches,
      ...driver,
    ],
  };
}

/** Creates the namespace, the master Secret and the Deployments, and keeps those that a past run left. */
export async function installChart({ api, release }: Context): Promise<void> {
  const namespace = FISSION_NAMESPACE;
  await api.apply("Namespace", { metadata: { name: namespace } });
  if (release.has("internalRouter")) {
    const stringData = { [AUTH_SECRET.key]: randomBytes(16).toString("hex") };
    await api
      .create("Secret", { metadata: { name: AUTH_SECRET.name, namespace }, stringData })
      .catch(ignoring("conflict"));
  }
  const install = async (name: string): Promise<void> => {
    const labels = COMPONENT_LABELS[name as Component] ?? { svc: name };
    const { metadata } = await api.create("Deployment", {
      metadata: { name, namespace, labels: { ...labels, chart: `fission-all-${versionOf(release)}` } },
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [containerOf(name, release)] } },
      },
    });
    const status = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
    await api.patch("Deployment", metadata, { status }, "status");
  };
  const upgrade = async (name: string): Promise<void> => {
    const deployment = (await api.get("Deployment", { namespace, name }))!;
    const [present, wanted] = [deployment.spec!.template.spec!.containers[0]!, containerOf(name, release)];
    const missing = wanted.env!.filter((variable) => !present.env!.some((each) => each.name === variable.name));
    if (missing.length === 0 && present.image === wanted.image) return;
    Object.assign(present, { image: wanted.image, env: [...present.env!, ...missing] });
    await api.replace("Deployment", deployment);
  };
  const names = new Set([...COMPONENTS, ...signsOf(release).map(({ deployment }) => deployment)]);
  await Promise.all(
    [...names].map((name) => install(name).catch((error: unknown) => ignoring("conflict")(error) ?? upgrade(name))),
  );
}

/** One for each Deployment that shows a feature to be on, for a deployer who may see only pods. */
export async function publishSigns({ api, release }: Context): Promise<void> {
  const pods = [...new Set(signsOf(release).map(({ deployment }) => deployment))].map((name) => {
    const metadata = {
      name: `${name}-sign`,
      generateName: `${name}-sign-`,
      namespace: FISSION_NAMESPACE,
      labels: { "pod-template-hash": "sign" },
    };
    return api
      .create("Pod", { metadata, spec: { containers: [containerOf(name, release)] } })
      .catch(ignoring("conflict"));
  });
  await Promise.all(pods);
}

export async function publishStore({ release }: Context, node: LocalNode, ports: StorePorts): Promise<void> {
  const pods = Object.entries(ports).map(([name, local]) => {
    const { labels, port } = SERVICES[name as keyof StorePorts];
    const containers = [{ ...containerOf(name, release), ports: [{ containerPort: port }] }];
    return node.publish(
      { name, namespace: FISSION_NAMESPACE, labels, containers },
      { log: new PodLog(), ports: { [port]: local } },
    );
  });
  await Promise.all(pods);
}

/** Publishes the Pods and Services that lead to the stand-ins. Returns where each Service's name leads. */
export async function publishEndpoints(
  { api, release }: Context,
  node: LocalNode,
  ports: Ports,
  executorLog: PodLog,
): Promise<ServicePorts> {
  const namespace = FISSION_NAMESPACE;
  const pod = (
    name: string,
    labels: Record<string, string>,
    forwarded: Record<number, number | string>,
    log = new PodLog(),
  ): Promise<void> => {
    const container = {
      ...containerOf(name, release),
      ports: Object.keys(forwarded).map((port) => ({ containerPort: Number(port) })),
    };
    return node.publish({ name, namespace, labels, containers: [container] }, { log, ports: forwarded });
  };
  const service = (name: string, component: Component, port: number, targetPort: number): Promise<unknown> => {
    const labels = COMPONENT_LABELS[component];
    const spec = { selector: labels, ports: [{ port, targetPort }] };
    return api.apply("Service", { metadata: { name, namespace, labels }, spec });
  };
  const internal: Record<number, number> = ports.internalRouter ? { [INTERNAL_ROUTER_PORT]: ports.internalRouter } : {};
  await Promise.all([
    pod("router", COMPONENT_LABELS.router, {
      [ROUTER_PORT]: ports.router,
      [METRICS_PORT]: ports.routerMetrics,
      ...internal,
    }),
    pod("storagesvc", COMPONENT_LABELS.storagesvc, { [STORAGE_PORT]: ports.storage }),
    pod(
      "executor",
      COMPONENT_LABELS.executor,
      { [EXECUTOR_PORT]: ports.executor, [METRICS_PORT]: ports.executorMetrics },
      executorLog,
    ),
    pod("local", { application: RECORDER.application }, { [RECORDER.port]: ports.recorder }),
    service("router", "router", 80, ROUTER_PORT),
    service("storagesvc", "storagesvc", 80, STORAGE_PORT),
    service("executor", "executor", 80, EXECUTOR_PORT),
    ports.internalRouter && service("router-internal", "router", INTERNAL_ROUTER_PORT, INTERNAL_ROUTER_PORT),
  ]);
  return {
    [`router.${namespace}`]: { 80: ports.router },
    [`storagesvc.${namespace}`]: { 80: ports.storage },
    ...(ports.internalRouter && { [`router-internal.${namespace}`]: internal }),
  };
}
