/**
 * What Fission's Node runtime loads in place of the user's module. It ships as `_fission/load.js`. The runtime asks
 * it for a property such as `main:handler`, and awaits what it gets.
 */
import diagnostics from "node:diagnostics_channel";
import { existsSync } from "node:fs";
import { type IncomingMessage, type RequestListener, Server } from "node:http";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { adapt, type Adapted, findServable } from "./adapt";
import { endConnectionsSafely } from "./connections";
import { stateOver } from "./state";
import { hasState, stateService } from "./state-service";
import { startTracing, traced } from "./tracing";

const EXTENSIONS = [".js", ".mjs", ".cjs"];
const RUNTIME_PORT = 8888;
const CHANNEL = "http.server.request.start";
const SOCKETS = "net.server.socket";

/** The runtime keeps its server to itself, but Node announces each request just before the server sees it. */
function intercept({ listener }: Adapted): void {
  const onRequest = (message: unknown): void => {
    const { server, request } = message as { server: Server; request: IncomingMessage };
    // The user's code may run servers too. The local cluster's runtime has no port.
    if ((request.socket.localPort ?? RUNTIME_PORT) !== RUNTIME_PORT) return;
    const [runtime] = server.listeners("request") as RequestListener[];
    const adapted = traced(listener(runtime!));
    server.removeAllListeners("request").on("request", (request, response) => {
      // A warm-up. The runtime would answer 400, which Fission counts as an error.
      if (request.url === "/v2/specialize" && request.headers["x-fission-timer-name"]) response.writeHead(204).end();
      else adapted(request, response);
    });
    endConnectionsSafely(server);
    queueMicrotask(() => diagnostics.unsubscribe(CHANNEL, onRequest));
  };
  diagnostics.subscribe(CHANNEL, onRequest);
}

/** The runtime would accept each WebSocket itself. Node announces no upgrade, but each connection before it. */
function handOverUpgrades(application: Server): void {
  const onSocket = (message: unknown): void => {
    const { localPort = RUNTIME_PORT, server } = (message as { socket: Socket & { server: Server } }).socket;
    if (localPort !== RUNTIME_PORT) return;
    server.removeAllListeners("upgrade").on("upgrade", (...given) => application.emit("upgrade", ...given));
    queueMicrotask(() => diagnostics.unsubscribe(SOCKETS, onSocket));
  };
  diagnostics.subscribe(SOCKETS, onSocket);
}

/** Gives the runtime a function, or an error, which it answers with a 500. */
async function load(stem: string, exportName: string, hasGate: boolean): Promise<unknown> {
  const file = EXTENSIONS.map((extension) => stem + extension).find(existsSync) ?? `${stem}.js`;
  if (existsSync(`${file}.map`)) process.setSourceMapsEnabled(true);
  process.chdir(path.dirname(__dirname));
  startTracing();
  try {
    const servable = findServable((await import(pathToFileURL(file).href)) as object, exportName);
    if (!servable) return new Error(`${path.basename(file)} has no function as its ${exportName || "default"} export`);
    const adapted = await adapt(servable, { state: stateOver(stateService), hasState: hasState(), hasGate });
    intercept(adapted);
    if (servable instanceof Server && servable.listenerCount("upgrade") > 0) handOverUpgrades(servable as Server);
    return adapted.handler;
  } catch (error) {
    // A deploy's check looks for these words.
    console.error(`user code load error: Cannot load '${stem}':`, error);
    return new Error(`${path.basename(file)} did not load`);
  }
}

/** Runtimes before Node 22 use `require` and await nothing, so they get what they always did. */
function loadAsOlderRuntimes(stem: string, exportName: string): unknown {
  const loaded = createRequire(__filename)(stem) as Record<string, unknown>;
  return exportName ? loaded[exportName] : loaded;
}

function get(_: object, key: string | symbol): unknown {
  const [, file, exportName = ""] = /^(.+):(.*)$/s.exec(String(key)) ?? [];
  if (file === undefined) return undefined;
  const stem = path.join(__dirname, "..", file);
  // See `GATED`.
  return module.parent ? loadAsOlderRuntimes(stem, exportName) : load(stem, exportName, file.startsWith("/"));
}

module.exports = new Proxy({}, { get });
