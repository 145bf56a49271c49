/** A server that treats a WebSocket's handshake as any other request, until the function accepts it. */
import http, { type IncomingMessage, type RequestListener, ServerResponse } from "node:http";
import type { Socket } from "node:net";

/** The router keeps an idle connection for 30 s, and fails a POST that it sends while the other end closes. */
const KEEP_ALIVE_MS = 40_000;

function isHandshake({ headers }: IncomingMessage): boolean {
  return headers.upgrade?.toLowerCase() === "websocket" && !headers["content-length"] && !headers["transfer-encoding"];
}

function withoutOffer({ method, url, headersDistinct }: IncomingMessage): Buffer {
  const headers = Object.entries({ ...headersDistinct, upgrade: [], connection: ["close"] });
  const lines = headers.flatMap(([name, values]) => values.map((value) => `${name}: ${value}\r\n`));
  return Buffer.from(`${method} ${url} HTTP/1.1\r\n${lines.join("")}\r\n`, "latin1");
}

export function serverFor(serve: RequestListener): http.Server {
  const server = http.createServer((request, response) => {
    // In a pod, the connection belongs to the runtime's server.
    (request.socket as Socket & { server: http.Server }).server.keepAliveTimeout = KEEP_ALIVE_MS;
    serve(request, response);
  });
  return server.on("upgrade", (request: IncomingMessage, socket: Socket, head: Buffer) => {
    socket.on("error", () => socket.destroy()).unshift(head);
    // Java's client offers h2c, in whose tunnel further calls would pass unchecked. Node has left its body unparsed.
    if (!isHandshake(request)) return void (socket.unshift(withoutOffer(request)), server.emit("connection", socket));
    const response = Object.assign(new ServerResponse(request), { shouldKeepAlive: false });
    response.assignSocket(socket);
    response.once("finish", () => socket.end());
    serve(request, response);
  });
}
