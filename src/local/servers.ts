import { once } from "node:events";
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { UserError } from "../user-error";
import { messageOf } from "./log";

export const LOOPBACK = "127.0.0.1";

export interface Listener {
  readonly port: number;
  close(): Promise<void>;
}

/** Listens on loopback, by default on a free port. */
export async function listen(server: Server, port = 0): Promise<Listener> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
  try {
    await once(server.listen(port, LOOPBACK), "listening");
  } catch (error) {
    const taken = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
    throw new UserError(
      `Port ${port} ${taken ? "is in use" : `cannot be used (${messageOf(error)})`}. Choose another.`,
    );
  }
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      const closed = once(server.close(), "close");
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}

/** Lets an asynchronous handler serve requests. One that fails gives a 500, or a broken connection if too late. */
export function handling(
  handler: (request: IncomingMessage, response: ServerResponse) => Promise<void>,
): (request: IncomingMessage, response: ServerResponse) => void {
  return (request, response) => {
    handler(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else sendText(response, 500, messageOf(error));
    });
  };
}

export function urlOf(request: IncomingMessage): URL {
  return new URL(`http://${LOOPBACK}${request.url}`);
}

export function sendText(response: ServerResponse, status: number, text = ""): void {
  response.writeHead(status, text ? { "content-type": "text/plain; charset=utf-8" } : {}).end(text);
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
}
