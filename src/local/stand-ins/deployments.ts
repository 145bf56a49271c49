/** The Deployments of pools, builders and functions. The API server judges each write, as it does Fission's. */
import type { V1Container, V1OwnerReference } from "@kubernetes/client-node";
import { messageOf } from "../../base/user-error";
import { ignoring } from "../../cluster/api/errors";
import type { ObjectRef, Stored } from "../../cluster/api/objects";
import { FETCHER, LOAD_FLAG, loadRequestOf, RESTARTED_ANNOTATION } from "../../fission/components/workloads";
import type { Context } from "../context";
import { AT_ONCE, keyOf, ownedBy } from "../control-plane/objects";
import type { Sandbox } from "../node/kubelet";
import type { LocalNode, PodDescription } from "../node/local-node";
import { PodLog } from "../node/pod-log";
import { LoadError } from "./executor/host-pool";

export interface DeploymentDescription extends ObjectRef {
  /** Its selector too, which can never change. */
  readonly labels: Record<string, string>;
  readonly ownerReferences: V1OwnerReference[];
  readonly replicas: number;
  readonly containers: V1Container[];
}

/** Ends a rollout whose pod stays waiting, for one of the kubelet's reasons. */
export class StuckPod extends Error {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

export function runtimeContainerOf({ metadata, spec: { runtime, resources } }: Stored<"Environment">): V1Container {
  return { name: metadata.name, image: runtime.image, env: runtime.container?.env, resources };
}

/** Those of a function's pod. A container function has no Environment. */
export function containersOf({
  fn: { metadata, spec },
  environment,
}: {
  fn: Stored<"Function">;
  environment?: Stored<"Environment">;
}): V1Container[] {
  if (environment) {
    const command = ["/fetcher", LOAD_FLAG, JSON.stringify(loadRequestOf(spec))];
    return [runtimeContainerOf(environment), { name: FETCHER, image: FETCHER, command }];
  }
  const [declared] = (spec.podspec?.containers ?? []) as V1Container[];
  const { image, command, args, env, ports, resources } = declared ?? {};
  const envFrom = [
    ...(spec.configmaps ?? []).map(({ name }) => ({ configMapRef: { name } })),
    ...(spec.secrets ?? []).map(({ name }) => ({ secretRef: { name } })),
    ...(declared?.envFrom ?? []),
  ];
  return [{ name: metadata.name, image, command, args, env, envFrom, ports, resources }];
}

/** Whether someone has asked for new pods, and the executor is still to act. Its next write drops the annotation. */
export function wantsRestart({ spec }: Stored<"Deployment">): boolean {
  return spec?.template.metadata?.annotations?.[RESTARTED_ANNOTATION] !== undefined;
}

/** A pod that has failed to start. One whose runtime refuses the code runs on, unready, and its fetcher says why. */
function podAfter(error: unknown, { spec }: Stored<"Deployment">): [Omit<PodDescription, "name">, Sandbox] {
  const { containers } = spec!.template.spec!;
  if (!(error instanceof LoadError)) {
    const waiting = {
      reason: error instanceof StuckPod ? error.reason : "CrashLoopBackOff",
      message: messageOf(error),
    };
    return [{ containers: containers.slice(0, 1), state: { waiting } }, { log: new PodLog() }];
  }
  if (spec?.selector.matchLabels?.executorType === "container")
    return [{ containers, state: { terminated: { exitCode: error.exitCode, reason: "Error" } } }, { log: error.log }];
  const [fetcherLog, msg] = [new PodLog(), "error specializing function pod"];
  fetcherLog.write(JSON.stringify({ msg, error: `${msg}: ${error.message}` }));
  return [
    { containers, isUnready: true },
    { log: error.log, sidecars: new Map([[FETCHER, fetcherLog]]) },
  ];
}

/** Nothing runs until it is called, so a Deployment counts as ready unless a rollout is under way or has failed. */
export class Deployments {
  private readonly rollouts = new Map<string, symbol>();
  private readonly starting = new Map<string, number>();

  constructor(
    private readonly context: Context,
    private readonly node: LocalNode,
  ) {
    const { store } = context;
    store.reconcile("Deployment", ({ metadata }) => {
      const { executorType, owner } = metadata.labels ?? {};
      return executorType || owner === "buildermgr" ? this.report(metadata) : undefined;
    });
    store.on("Deployment", ({ type, object }) => type === "DELETED" && this.rollouts.delete(keyOf(object.metadata)));
  }

  /** Writes the Deployment and begins `rollOut`. False if the write is refused. */
  async write(description: DeploymentDescription, rollOut: () => Promise<void> | void): Promise<boolean> {
    const { replicas, containers, ...metadata } = description;
    const { labels } = metadata;
    const spec = {
      replicas,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
    };
    const [key, rollout] = [keyOf(metadata), Symbol()];
    const previous = this.rollouts.get(key);
    this.rollouts.set(key, rollout);
    // A namespace that is being deleted refuses too.
    const written = await this.context.api
      .put("Deployment", { metadata, spec })
      .catch(ignoring("forbidden", "invalid"));
    if (written) {
      this.rollouts.set(key, rollout);
      this.follow(written, rollout, rollOut).catch((error: unknown) =>
        this.context.store.report(`Deployment ${key}`, error),
      );
    } else if (previous) this.rollouts.set(key, previous);
    else this.rollouts.delete(key);
    await this.report(metadata);
    return written !== undefined;
  }

  /** Counts one of its pods as not ready until `ready` resolves. */
  async startPod(address: ObjectRef, ready: Promise<void>): Promise<void> {
    const count = (more: number): Promise<void> => {
      this.starting.set(keyOf(address), (this.starting.get(keyOf(address)) ?? 0) + more);
      return this.report(address);
    };
    await Promise.all([count(1), ready]);
    await count(-1);
  }

  private async follow(
    deployment: Stored<"Deployment">,
    rollout: symbol,
    rollOut: () => Promise<void> | void,
  ): Promise<void> {
    const { api, store } = this.context;
    const { metadata } = deployment;
    const failure = await (async () => rollOut())().catch((error: unknown) => ({ error }));
    if (this.rollouts.get(keyOf(metadata)) !== rollout) return;
    const { namespace, labels } = metadata;
    const stuck = store.list("Pod").filter((pod) => pod.metadata.ownerReferences?.[0]?.uid === metadata.uid);
    await Promise.all(stuck.map((pod) => api.delete("Pod", pod.metadata, AT_ONCE)));
    if (!failure) {
      this.rollouts.delete(keyOf(metadata));
      return this.report(metadata);
    }
    const [description, sandbox] = podAfter(failure.error, deployment);
    const pod = {
      name: `${metadata.name}-${metadata.resourceVersion}-${Date.now().toString(36)}`,
      namespace,
      labels,
      ownerReferences: ownedBy("Deployment", deployment),
      ...description,
    };
    await this.node.publish(pod, sandbox);
  }

  private async report(address: ObjectRef): Promise<void> {
    const { api } = this.context;
    const live = await api.get("Deployment", address);
    if (!live) return;
    const wanted = live.spec?.replicas ?? 0;
    const started = Math.max(wanted - (this.starting.get(keyOf(address)) ?? 0), 0);
    const [replicas, ready] =
      this.rollouts.has(keyOf(address)) || wantsRestart(live) ? [wanted + 1, 0] : [wanted, started];
    const observedGeneration = live.metadata.generation;
    const { observedGeneration: shown, replicas: shownReplicas = 0, readyReplicas = 0 } = live.status ?? {};
    if (shown === observedGeneration && shownReplicas === replicas && readyReplicas === ready) return;
    const status = {
      observedGeneration,
      replicas,
      updatedReplicas: wanted,
      readyReplicas: ready,
      availableReplicas: ready,
    };
    // The write that it conflicts with brings another report.
    await api.replace("Deployment", { ...live, status }, "status").catch(ignoring("not-found", "conflict"));
  }
}
