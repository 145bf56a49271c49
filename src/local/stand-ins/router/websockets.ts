/** Lets the router treat a WebSocket handshake as any other request until the function accepts it. */
import http, { IncomingMessage, ServerResponse, type RequestListener, type Server } from "node:http";
import type { Socket } from "node:net";
import { pipeline } from "node:stream/promises";

export function isWebSocket({ headers }: IncomingMessage): boolean {
  return headers.upgrade?.toLowerCase() === "websocket";
}

/** Node would take any offer to upgrade, such as the `h2c` of Java's client, and leave its body unparsed. */
class RouterRequest extends IncomingMessage {
  get upgrade(): boolean {
    return isWebSocket(this);
  }

  set upgrade(_offered: boolean) {}
}

export function createRouterServer(serve: RequestListener): Server {
  const server = http.createServer({ IncomingMessage: RouterRequest }, serve);
  return server.on("upgrade", (request: IncomingMessage, socket: Socket, head: Buffer) => {
    socket.on("error", () => socket.destroy()).unshift(head);
    const response = new ServerResponse(request);
    response.shouldKeepAlive = false;
    response.assignSocket(socket);
    response.once("finish", () => socket.end());
    serve(request, response);
  });
}

/** Passes the function's acceptance to the client, then bytes both ways until either side closes. */
export async function splice(
  client: Socket,
  acceptance: IncomingMessage,
  backend: Socket,
  head: Buffer,
): Promise<void> {
  const headers = Object.entries(acceptance.headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
  client.write(`HTTP/1.1 101 Switching Protocols\r\n${headers.join("")}\r\n`);
  client.write(head);
  await Promise.allSettled([pipeline(client, backend), pipeline(backend, client)]);
}
