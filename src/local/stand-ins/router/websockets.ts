/** Lets the router treat a WebSocket handshake as any other request until the function accepts it. */
import http, { IncomingMessage, type RequestListener, type Server } from "node:http";
import type { Socket } from "node:net";
import { isWebSocket, serveHandshake } from "../../../base/proxying";

/** Node would take any offer to upgrade, such as the `h2c` of Java's client, and leave its body unparsed. */
class RouterRequest extends IncomingMessage {
  get upgrade(): boolean {
    return isWebSocket(this);
  }

  set upgrade(_offered: boolean) {}
}

export function createRouterServer(serve: RequestListener): Server {
  return http
    .createServer({ IncomingMessage: RouterRequest }, serve)
    .on("upgrade", (request, socket: Socket, head) => serveHandshake(serve, request, socket, head));
}
