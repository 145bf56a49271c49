/** When a pod lets go of the router's connections. */
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { ROUTER_IDLE_MS } from "../../fission/components/services";

/** A pod that is leaving gets calls for as long as it has a connection. */
const LIFETIME_MS = 5000;

const openedAt = new WeakMap<Socket, number>();

function endIfOld(request: IncomingMessage, response: ServerResponse): void {
  const { socket, headers } = request;
  if (!openedAt.has(socket)) openedAt.set(socket, performance.now());
  if (performance.now() - openedAt.get(socket)! < LIFETIME_MS) return;
  const end = (): void => void (response.shouldKeepAlive = false);
  // To close before the body has come could lose an early answer.
  if (Number(headers["content-length"]) || headers["transfer-encoding"]) request.once("end", end);
  else end();
}

/** The router fails a POST that it sends while the pod closes an idle connection. So one ends only with an answer. */
export function endConnectionsSafely(server: Server): void {
  server.keepAliveTimeout = ROUTER_IDLE_MS + 10_000;
  server.prependListener("request", endIfOld);
}
