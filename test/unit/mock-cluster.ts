/** Small servers on loopback, closed when the test that started them ends. */
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { KubeConfig } from "@kubernetes/client-node";
import { onTestFinished } from "vitest";
import { WebSocketServer } from "ws";
import { Cluster } from "../../src/cluster/api/client";

export interface Mock {
  readonly server: http.Server;
  readonly port: number;
  readonly url: string;
}

export async function serve(listener?: http.RequestListener, tls?: https.ServerOptions): Promise<Mock> {
  const server = tls ? https.createServer(tls, listener) : http.createServer(listener);
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => sockets.add(socket.on("error", () => socket.destroy())));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  const { port } = server.address() as AddressInfo;
  return { server, port, url: `${tls ? "https" : "http"}://127.0.0.1:${port}` };
}

export function clusterAt(server: string, settings: object = {}, user: object = {}, timeoutMs?: number): Cluster {
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: "mock", server, skipTLSVerify: server.startsWith("http:"), ...settings },
    { name: "mock", ...user },
  );
  return new Cluster(config, { timeoutMs });
}

/** Accepts port-forwards, and answers the HTTP request in each with the status and body that `answer` gives. */
export function acceptTunnels(
  { server }: Mock,
  answer: (request: string) => [number, string],
  verifyClient?: (info: unknown, done: (accepted: boolean, status?: number) => void) => void,
): void {
  new WebSocketServer({ server, verifyClient }).on("connection", (tunnel) => {
    tunnel.on("error", () => tunnel.terminate());
    tunnel.once("message", (message: Buffer) => {
      const [status, body] = answer(message.subarray(1).toString());
      const response = `HTTP/1.1 ${status} Mock\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
      tunnel.send(Buffer.concat([Buffer.of(0, 0, 0), Buffer.from(response)]));
    });
  });
}

export function readyPod(name: string, container: object = {}): any {
  return {
    metadata: { name, namespace: "fission" },
    spec: { containers: [{ name, ...container }] },
    status: { conditions: [{ type: "Ready", status: "True" }] },
  };
}

export function signingVariable(secret: string): object {
  return { name: "FISSION_INTERNAL_AUTH_SECRET", valueFrom: { secretKeyRef: { name: secret, key: "secret" } } };
}
