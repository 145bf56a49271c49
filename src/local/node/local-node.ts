import type { V1Container, V1ContainerState, V1PodStatus } from "@kubernetes/client-node";
import { LOOPBACK } from "../../base/loopback";
import { ignoring } from "../../cluster/api/errors";
import type { Json, Metadata, ObjectRef, Stored } from "../../cluster/api/objects";
import type { Context } from "../context";
import { AT_ONCE, keyOf, timestamp } from "../control-plane/objects";
import { type Sandbox, startKubelet } from "./kubelet";

export const NODE_NAME = "local";

/** Marks the Pods that the node itself published, which mean nothing after a restart. */
const PUBLISHED = "cdktf-fission/published";
const SERVICE_ACCOUNT = "fission-fetcher";

export interface PodDescription extends ObjectRef, Pick<Metadata, "labels" | "annotations" | "ownerReferences"> {
  readonly containers: V1Container[];
  /** @default running */
  readonly state?: Json<V1ContainerState>;
  /** It runs, and fails its readiness probe. */
  readonly isUnready?: boolean;
}

export interface PodHooks {
  /** With this, a deleted Pod stays until its publisher removes it, unless the deletion is forced. */
  readonly onLeaving?: () => void;
  readonly onDeleted?: () => void;
}

/** The cluster's one Node. It shows local processes as Pods, so that the API server can reach their logs and ports. */
export class LocalNode {
  private readonly sandboxes = new Map<string, Sandbox & PodHooks>();

  constructor(private readonly context: Context) {}

  async start(): Promise<void> {
    const { api, store, certificates, onStop } = this.context;
    const kubelet = await startKubelet(certificates, (pod) => this.sandboxes.get(keyOf(pod)));
    onStop(() => kubelet.close());
    const node = await api.apply("Node", { metadata: { name: NODE_NAME } });
    const status = {
      addresses: [{ type: "InternalIP", address: LOOPBACK }],
      daemonEndpoints: { kubeletEndpoint: { Port: kubelet.port } },
      conditions: [{ type: "Ready", status: "True" }],
    };
    await api.patch("Node", node.metadata, { status }, "status");

    const stale = (await api.list("Pod")).filter(({ metadata }) => metadata.annotations?.[PUBLISHED]);
    await Promise.all(stale.map(({ metadata }) => api.delete("Pod", metadata, AT_ONCE)));
    await store.watch("Pod");
    store.on("Pod", ({ type, object: { metadata } }) => {
      if (metadata.deletionTimestamp) this.sandboxes.get(keyOf(metadata))?.onLeaving?.();
      if (type !== "DELETED") return;
      this.sandboxes.get(keyOf(metadata))?.onDeleted?.();
      this.sandboxes.delete(keyOf(metadata));
    });
  }

  /** Serves the log and ports of a Pod until it is deleted. */
  attach(pod: ObjectRef, sandbox: Sandbox & PodHooks): void {
    this.sandboxes.set(keyOf(pod), sandbox);
  }

  /** Creates the Pod of a process that has already started. */
  async publish(description: PodDescription, sandbox: Sandbox & PodHooks): Promise<void> {
    const { api } = this.context;
    const { containers, state = { running: { startedAt: timestamp() } }, isUnready, ...metadata } = description;
    const account = { name: SERVICE_ACCOUNT, namespace: metadata.namespace };
    await api.create("ServiceAccount", { metadata: account }).catch(ignoring("conflict"));
    this.attach(metadata, sandbox);
    const pod = await api.create("Pod", {
      metadata: { ...metadata, annotations: { ...metadata.annotations, [PUBLISHED]: "true" } },
      spec: {
        nodeName: NODE_NAME,
        serviceAccountName: SERVICE_ACCOUNT,
        // Nothing enforces it, and a namespace's deletion would sleep through a longer one.
        terminationGracePeriodSeconds: sandbox.onLeaving ? 1 : 0,
        containers,
      },
    });
    await this.report(pod, state, isUnready);
  }

  /** Shows that a Pod's first container has ended, and that the kubelet has started it again. */
  async reportRestart(pod: PodDescription, exitCode: number): Promise<void> {
    const containerStatuses = pod.containers.map(({ name, image = "" }, index) => ({
      ...{ name, image, imageID: "", ready: true, started: true, state: { running: { startedAt: timestamp() } } },
      restartCount: Number(index === 0),
      lastState: index === 0 ? { terminated: { exitCode, reason: "Error" } } : undefined,
    }));
    await this.context.api.patch("Pod", pod, { status: { containerStatuses } }, "status").catch(ignoring("not-found"));
  }

  /** Writes the status of a Pod whose containers are all in `state`. */
  async report(pod: Stored<"Pod">, state: Json<V1ContainerState>, isUnready = false): Promise<void> {
    const ready = state.running !== undefined && !isUnready;
    const ended = state.terminated && (state.terminated.exitCode === 0 ? "Succeeded" : "Failed");
    const status: Json<V1PodStatus> = {
      phase: ended ?? (state.running ? "Running" : "Pending"),
      hostIP: LOOPBACK,
      podIP: LOOPBACK,
      startTime: pod.metadata.creationTimestamp,
      conditions: ["ContainersReady", "Ready"].map((type) => ({ type, status: ready ? "True" : "False" })),
      containerStatuses: pod.spec?.containers.map(({ name, image = "" }) => {
        return { name, image, imageID: "", ready, started: ready, restartCount: 0, state };
      }),
    };
    await this.context.api.patch("Pod", pod.metadata, { status }, "status").catch(ignoring("not-found"));
  }
}
