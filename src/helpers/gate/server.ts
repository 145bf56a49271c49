/** A server that treats a WebSocket's handshake as any other request, until the function accepts it. */
import http, { type IncomingMessage, type RequestListener } from "node:http";
import type { Socket } from "node:net";
import { isWebSocket, serveHandshake } from "../../base/proxying";

function isHandshake(request: IncomingMessage): boolean {
  return isWebSocket(request) && !request.headers["content-length"] && !request.headers["transfer-encoding"];
}

function withoutOffer({ method, url, headersDistinct }: IncomingMessage): Buffer {
  const headers = Object.entries({ ...headersDistinct, upgrade: [], connection: ["close"] });
  const lines = headers.flatMap(([name, values]) => values.map((value) => `${name}: ${value}\r\n`));
  return Buffer.from(`${method} ${url} HTTP/1.1\r\n${lines.join("")}\r\n`, "latin1");
}

export function serverFor(serve: RequestListener): http.Server {
  const server = http.createServer(serve);
  return server.on("upgrade", (request: IncomingMessage, socket: Socket, head: Buffer) => {
    if (isHandshake(request)) return serveHandshake(serve, request, socket, head);
    // Java's client offers h2c, in whose tunnel further calls would pass unchecked. Node has left its body unparsed.
    socket.unshift(Buffer.concat([withoutOffer(request), head]));
    server.emit("connection", socket);
  });
}
