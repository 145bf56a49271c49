/** Loaded before a container's script. Its first server listens on the pod's socket, whatever port it asks for. */
import { writeSync } from "node:fs";
import net from "node:net";
import path from "node:path";
import "./pod-preload";
import { READY_DESCRIPTOR, SOCKET } from "./protocol";

// eslint-disable-next-line @typescript-eslint/unbound-method -- the proxy passes `this` on
net.Server.prototype.listen = new Proxy(net.Server.prototype.listen, {
  apply(listen, server: net.Server, args: unknown[]): unknown {
    net.Server.prototype.listen = listen;
    server.once("listening", () => writeSync(READY_DESCRIPTOR, "\n"));
    return Reflect.apply(listen, server, [path.resolve(SOCKET), args.find((arg) => typeof arg === "function")]);
  },
});
