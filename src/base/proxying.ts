/** What any HTTP proxy does with hop-by-hop headers and with WebSockets. */
import { type IncomingMessage, type OutgoingHttpHeaders, type RequestListener, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { pipeline } from "node:stream/promises";

const HOP_BY_HOP = ["connection", "keep-alive", "proxy-connection", "te", "trailer", "upgrade", "expect"];

export function endToEnd(headers: OutgoingHttpHeaders): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.includes(name)));
}

export function isWebSocket({ headers }: IncomingMessage): boolean {
  return headers.upgrade?.toLowerCase() === "websocket";
}

/** For a server's `upgrade` event. `serve` gets the handshake as any other request, and may refuse it as one. */
export function serveHandshake(serve: RequestListener, request: IncomingMessage, socket: Socket, head: Buffer): void {
  socket.on("error", () => socket.destroy()).unshift(head);
  const response = Object.assign(new ServerResponse(request), { shouldKeepAlive: false });
  response.assignSocket(socket);
  response.once("finish", () => socket.end());
  serve(request, response);
}

/** Passes the backend's acceptance to the client, then bytes both ways until either side closes. */
export async function splice(
  client: Socket,
  acceptance: IncomingMessage,
  backend: Socket,
  head: Buffer,
): Promise<void> {
  const lines = Object.entries(acceptance.headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
  client.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join("")}\r\n`, "latin1");
  client.write(head);
  await Promise.allSettled([pipeline(client, backend), pipeline(backend, client)]);
}
