import type { V1Container, V1ContainerState, V1PodStatus } from "@kubernetes/client-node";
import type { Context } from "../context";
import { ignoring } from "../control-plane/api";
import { keyOf, type Address, type Stored } from "../control-plane/objects";
import { LOOPBACK } from "../servers";
import { startKubelet, type Sandbox } from "./kubelet";

export const NODE_NAME = "local";

/** Marks the Pods that the node itself published, which mean nothing after a restart. */
const PUBLISHED = "cdktf-fission/published";
const SERVICE_ACCOUNT = "fission-fetcher";

export interface PodDescription extends Address {
  readonly labels: Record<string, string>;
  readonly container: V1Container;
}

/** The cluster's one Node. It shows local processes as Pods, so that the API server can reach their logs and ports. */
export class LocalNode {
  private readonly sandboxes = new Map<string, Sandbox & { onDeleted?: () => void }>();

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
    await api.patch("Node", node.metadata, { status }, "/status");

    const stale = (await api.list("Pod")).filter(({ metadata }) => metadata.annotations?.[PUBLISHED]);
    await Promise.all(stale.map(({ metadata }) => api.delete("Pod", metadata)));
    await store.watch("Pod");
    store.on("Pod", ({ type, object: { metadata } }) => {
      if (type !== "DELETED") return;
      this.sandboxes.get(keyOf(metadata))?.onDeleted?.();
      this.sandboxes.delete(keyOf(metadata));
    });
  }

  /** Serves the log and ports of a Pod until it is deleted. */
  attach(pod: Address, sandbox: Sandbox, onDeleted?: () => void): void {
    this.sandboxes.set(keyOf(pod), { ...sandbox, onDeleted });
  }

  /** Creates a running Pod for a process that already runs. */
  async publish(description: PodDescription, sandbox: Sandbox, onDeleted?: () => void): Promise<void> {
    const { api } = this.context;
    const { name, namespace, labels, container } = description;
    await api.create("ServiceAccount", { metadata: { name: SERVICE_ACCOUNT, namespace } }).catch(ignoring(409));
    this.attach(description, sandbox, onDeleted);
    const pod = await api.create("Pod", {
      metadata: { name, namespace, labels, annotations: { [PUBLISHED]: "true" } },
      spec: {
        nodeName: NODE_NAME,
        serviceAccountName: SERVICE_ACCOUNT,
        terminationGracePeriodSeconds: 0,
        containers: [container],
      },
    });
    await this.report(pod, { running: { startedAt: new Date() } });
  }

  /** Writes the status of a Pod whose containers are all in `state`. */
  async report(pod: Stored<"Pod">, state: V1ContainerState): Promise<void> {
    const ready = state.running !== undefined;
    const ended = state.terminated && (state.terminated.exitCode === 0 ? "Succeeded" : "Failed");
    const status: V1PodStatus = {
      phase: ended ?? (ready ? "Running" : "Pending"),
      hostIP: LOOPBACK,
      podIP: LOOPBACK,
      startTime: pod.metadata.creationTimestamp,
      conditions: ["ContainersReady", "Ready"].map((type) => ({ type, status: ready ? "True" : "False" })),
      containerStatuses: pod.spec?.containers.map(({ name, image = "" }) => {
        return { name, image, imageID: "", ready, started: ready, restartCount: 0, state };
      }),
    };
    await this.context.api.patch("Pod", pod.metadata, { status }, "/status").catch(ignoring(404));
  }
}
