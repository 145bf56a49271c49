/** What the pods of a Deployment say about why they do not serve. */
import { text } from "node:stream/consumers";
import { UserError } from "../base/user-error";
import { until } from "../base/waiting";
import { unmarked } from "../contracts/log-marks";
import { FETCHER } from "../fission/components/workloads";
import type { Cluster } from "./api/client";
import { ignoring } from "./api/errors";
import type { ObjectOf, Pod } from "./api/objects";
import { requestFor } from "./api/paths";

export type Deployment = ObjectOf<"Deployment">;

/** Long enough for a registry's hiccup or an account that is still being made, and well under a build's time-out. */
const PATIENCE_MS = 15_000;
const LOG_LINES = 300;
const STUCK =
  /^(InvalidImageName|ErrImage.*|ImagePullBackOff|CreateContainer.*Error|RunContainerError|CrashLoopBackOff)$/;

export function selectorOf(labels: Readonly<Record<string, string>> = {}): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(",");
}

export function isLeaving({ metadata }: Pick<Pod, "metadata">): boolean {
  return metadata.deletionTimestamp !== undefined;
}

export function mainContainerOf(pod: Pod): string {
  return pod.spec?.containers.find(({ name }) => name !== FETCHER)?.name ?? "";
}

/** How the pod's own container last ended, if it has. */
export function crashOf(pod: Pod): string | undefined {
  const status = pod.status?.containerStatuses?.find(({ name }) => name === mainContainerOf(pod));
  const ending = status?.state?.terminated ?? status?.lastState?.terminated;
  if (!ending) return undefined;
  return ending.reason === "OOMKilled"
    ? "It ran out of memory. Raise memoryMb."
    : `Its process ended with status ${ending.exitCode}.`;
}

/** Without the adapter's marks. Empty if the container has not run, or the pod is gone. */
export async function logOf(cluster: Cluster, pod: Pod, container: string = mainContainerOf(pod)): Promise<string> {
  const status = pod.status?.containerStatuses?.find(({ name }) => name === container);
  const previous = status?.lastState?.terminated && !status.state?.terminated ? true : undefined;
  const request = {
    ...requestFor("get", "Pod", pod.metadata, "log"),
    query: { container, previous, tailLines: LOG_LINES },
  };
  const response = await cluster.server.open(request).catch(ignoring("not-found", "refused"));
  return response ? (await text(response)).replace(/^.+/gm, (line) => unmarked(line).text) : "";
}

export function stuckReasonOf(pod: Pod): string | undefined {
  const statuses = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  const { state, image } = statuses.find(({ state }) => STUCK.test(state?.waiting?.reason ?? "")) ?? {};
  return state && `${state.waiting?.reason} for ${image}: ${state.waiting?.message ?? ""}`;
}

function falseCondition(pod: Pod, type: string): string | undefined {
  return pod.status?.conditions?.find((condition) => condition.type === type && condition.status === "False")?.message;
}

/** Whether the Deployment has no pod left from an earlier template, and at least `ready` new ones that are. */
export function hasRolledOut({ metadata, spec, status = {} }: Deployment, ready: number): boolean {
  const { observedGeneration = 0, replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = status;
  const isCurrent = observedGeneration >= (metadata.generation ?? 0) && replicas === updatedReplicas;
  return isCurrent && availableReplicas >= Math.min(ready, spec?.replicas ?? 0);
}

export interface Awaited {
  /** Starts each message, as in `shop/api: the pool of Environment "python"`. */
  readonly subject: string;
  readonly seconds: number;
  readonly find: () => Promise<Deployment | undefined>;
  readonly isDone: (deployment: Deployment) => boolean;
  /** Looks at the pods on each round, and throws to end the wait. */
  readonly inspect?: (pods: readonly Pod[]) => Promise<void> | void;
}

/** Ends early, with the cause, if the Deployment's pods are stuck. */
export async function awaitDeployment(cluster: Cluster, awaited: Awaited): Promise<Deployment> {
  const { subject, seconds, find, isDone, inspect } = awaited;
  let stuckSince: number | undefined;
  let hint = "Fission made no Deployment for it.";
  const done = await until(seconds, async () => {
    const deployment = await find();
    if (!deployment || isDone(deployment)) return deployment;
    const { metadata, spec, status } = deployment;
    const selection = { namespace: metadata.namespace, labelSelector: selectorOf(spec?.selector.matchLabels) };
    const pods = (await cluster.list("Pod", selection)).filter((pod) => !isLeaving(pod));
    await inspect?.(pods);
    const refusal = status?.conditions?.find(({ type }) => type === "ReplicaFailure")?.message;
    const reason = refusal ?? pods.map(stuckReasonOf).find(Boolean);
    stuckSince = reason === undefined ? undefined : (stuckSince ?? Date.now());
    if (stuckSince && Date.now() - stuckSince > PATIENCE_MS) throw new UserError(`${subject} cannot start. ${reason}`);
    const waitsFor = (pod: Pod): string | undefined =>
      falseCondition(pod, "PodScheduled") ?? falseCondition(pod, "Ready");
    hint = reason ?? pods.map(waitsFor).find(Boolean) ?? "";
    return undefined;
  });
  if (done) return done;
  throw new UserError(`${subject} was not ready after ${seconds} s. ${hint}`);
}
