import { once } from "node:events";
import type { AddressInfo, Server, Socket } from "node:net";
import { messageOf, UserError } from "./user-error";

export const LOOPBACK = "127.0.0.1";

export interface Listener {
  readonly port: number;
  close(): Promise<void>;
}

/** Listens on loopback, by default on a free port. */
export async function listen(server: Server, port = 0): Promise<Listener> {
  // Node would hang up after 5 idle seconds, perhaps on a request that is on its way. Go's clients repeat no POST.
  if ("keepAliveTimeout" in server) server.keepAliveTimeout = 0;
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
