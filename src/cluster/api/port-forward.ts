import net, { type Socket } from "node:net";
import WebSocket from "ws";
import { listen, LOOPBACK } from "../../base/loopback";
import { messageOf } from "../../base/user-error";
import type { Cluster } from "./client";
import { ClusterError } from "./errors";
import { limitSilence } from "./http";
import { isReady, type Pod } from "./objects";
import { requestFor } from "./paths";
import { withRetries } from "./retry";

const DATA_CHANNEL = 0;
const PORT_PREFIX_BYTES = 2;

export interface PodSelector {
  readonly namespace: string;
  readonly labelSelector: string;
}

export interface Forward {
  /** `http://127.0.0.1:<port>` */
  readonly url: string;
  /** Turns a connection's error, which is only ever a reset, into the reason that the cluster gave. */
  explain(error: unknown): ClusterError;
  close(): Promise<void>;
}

export async function findReadyPod(cluster: Cluster, selector: PodSelector): Promise<Pod> {
  const pod = (await cluster.list("Pod", selector)).find(isReady);
  if (pod) return pod;
  throw new ClusterError(
    "no-fission",
    `No ready pod labelled ${selector.labelSelector} in namespace "${selector.namespace}". Check that Fission runs there, or pass --fission-namespace.`,
  );
}

/** Forwards a loopback port to a ready pod. */
export async function forward(cluster: Cluster, options: PodSelector & { readonly port: number }): Promise<Forward> {
  return forwardToPod(cluster, await findReadyPod(cluster, options), options.port);
}

export async function forwardToPod(cluster: Cluster, pod: Pod, port: number): Promise<Forward> {
  // A refusal belongs here, not in the middle of the caller's first request.
  const probe = await openTunnel(cluster, pod, port);
  probe.terminate();

  let failure: unknown;
  const server = net.createServer({ noDelay: true }, (socket) => {
    const fail = (error: unknown): void => {
      failure = error;
      socket.end();
    };
    const closed = new AbortController();
    socket.on("close", () => closed.abort());
    socket.on("error", () => socket.destroy());
    openTunnel(cluster, pod, port, closed.signal).then((tunnel) => splice(socket, tunnel, fail), fail);
  });
  const listener = await listen(server);

  return {
    url: `http://${LOOPBACK}:${listener.port}`,
    explain(error) {
      const cause = failure ?? error;
      if (cause instanceof ClusterError) return cause;
      const place = `port ${port} of pod "${pod.metadata.name}" in namespace "${pod.metadata.namespace}"`;
      return new ClusterError("unreachable", `The connection to ${place} failed: ${messageOf(cause)}. Check its logs.`);
    },
    close: () => listener.close(),
  };
}

/** One connection to the pod, paused. The client library's own forwarder buffers without limit. */
function openTunnel(cluster: Cluster, pod: Pod, port: number, signal?: AbortSignal): Promise<WebSocket> {
  // Nothing has reached the pod until the tunnel is open.
  return withRetries(() => openChannels(cluster, pod, "portforward", `ports=${port}`), { isIdempotent: true, signal });
}

/** A WebSocket to a subresource of the pod, paused. Each message starts with the number of its channel. */
export async function openChannels(
  cluster: Cluster,
  pod: Pod,
  subresource: "portforward" | "exec",
  query: string,
): Promise<WebSocket> {
  const { server } = cluster;
  const { path, action } = requestFor("use", "Pod", pod.metadata, subresource);
  const options = (await server.connectionOptions()) as WebSocket.ClientOptions;
  const tunnel = new WebSocket(`${server.url}${path}?${query}`, "v4.channel.k8s.io", {
    ...options,
    handshakeTimeout: server.timeoutMs,
    perMessageDeflate: false,
    finishRequest: (request) => limitSilence(request, server.timeoutMs).end(),
  });
  return new Promise((resolve, reject) => {
    tunnel.on("error", (error) => reject(server.unreachable(error)));
    tunnel.on("unexpected-response", (_request, response) => {
      void server.refusal(response, action).then((error) => {
        reject(error);
        tunnel.terminate();
      });
    });
    tunnel.on("open", () => {
      tunnel.pause();
      resolve(tunnel);
    });
  });
}

/** Each message starts with its channel, data or error, and each channel starts with the port number. */
function splice(socket: Socket, tunnel: WebSocket, fail: (error: Error) => void): void {
  if (socket.destroyed) return tunnel.terminate();
  const started = new Set<number | undefined>();
  tunnel.on("message", (message: Buffer) => {
    const channel = message[0];
    const payload = message.subarray(started.has(channel) ? 1 : 1 + PORT_PREFIX_BYTES);
    started.add(channel);
    if (payload.length === 0) return;
    if (channel !== DATA_CHANNEL) fail(new Error(payload.toString()));
    else if (!socket.write(payload)) tunnel.pause();
  });
  socket.on("drain", () => tunnel.resume());
  socket.on("data", (chunk) => {
    socket.pause();
    tunnel.send(Buffer.concat([Buffer.of(DATA_CHANNEL), chunk]), () => socket.resume());
  });
  tunnel.on("error", fail);
  tunnel.on("close", () => socket.end());
  socket.on("close", () => tunnel.terminate());
  tunnel.resume();
}
