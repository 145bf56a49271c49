/** Serves one function under the contract of Fission's Node runtime. */
import { existsSync, readdirSync, readFileSync, statSync, writeSync } from "node:fs";
import path from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { WebSocketServer, type WebSocket } from "ws";
import { resolveServices } from "./cluster-dns";
import { openInspector } from "./inspector";
import { mount } from "./mounts";
import { refuseAsFissionDoes } from "./node-refusal";
import { createApp, type Handler } from "./node-runtime";
import { READY_DESCRIPTOR, SOCKET, type Specialization } from "./protocol";

type SocketHandler = (socket: WebSocket, clients: Set<WebSocket>) => void;

const EXTENSIONS = [".js", ".mjs", ".cjs"];

function defaultScript(directory: string): string {
  const scripts = readdirSync(directory).filter((file) => EXTENSIONS.includes(path.extname(file)));
  const manifest = path.join(directory, "package.json");
  const { main = "" } = existsSync(manifest) ? (JSON.parse(readFileSync(manifest, "utf8")) as { main?: string }) : {};
  const preferred = [main, "index.js", "index.mjs", "index.cjs", "main.js"].find((file) => scripts.includes(file));
  return path.parse(preferred ?? scripts[0] ?? "index").name;
}

async function loadHandler({ filepath, functionName, envVersion, isTrial }: Specialization): Promise<Handler> {
  const [stem, exportName] = envVersion === 1 ? [] : functionName.split(".");
  let file = filepath;
  // Fission's runtime swallows the error, tries the name with no extension, and reports only that.
  let hide = (error: Error): Error => error;
  if (envVersion > 1 && statSync(filepath).isDirectory()) {
    const base = path.join(filepath, stem || defaultScript(filepath));
    file = EXTENSIONS.map((extension) => base + extension).find(existsSync) ?? `${base}.js`;
    if (isTrial) hide = () => new Error(`Cannot find module '${base}' imported from ${__filename}`);
  }
  const loading = import(pathToFileURL(file).href) as Promise<Record<string, Record<string, unknown> | undefined>>;
  const loaded = await loading.catch((error: Error) => Promise.reject(hide(error)));
  const found: unknown = exportName ? (loaded[exportName] ?? loaded.default?.[exportName]) : loaded.default;
  const handler: unknown = await found;
  if (handler instanceof Error) throw handler;
  if (typeof handler === "function") return handler as Handler;
  throw new Error(`${path.basename(file)} has no function as its ${exportName ?? "default"} export`);
}

async function main(): Promise<void> {
  const root = process.cwd();
  const volumes = ["/secrets", "/configs"];
  mount(root, volumes);
  // Express loads its parsers on first use. Doing that while still generic shortens the cold start.
  createApp(() => ({}));
  const specialization = (await json(process.stdin)) as Specialization;
  volumes.push(...(specialization.volumes ?? []));
  Object.assign(process.env, specialization.variables);
  resolveServices(specialization.services, "ask the system");
  process.on("uncaughtException", (error) => console.error("Caught exception:", error));
  if (specialization.inspectPort) await openInspector(specialization.inspectPort);
  const handler = await loadHandler(specialization).catch((error: Error) => {
    if (!specialization.isTrial) throw error;
    refuseAsFissionDoes(error, root, specialization);
  });
  if (!handler) return;
  const server = createApp(handler).listen(path.join(root, SOCKET), () => writeSync(READY_DESCRIPTOR, "\n"));
  const sockets = new WebSocketServer({ server });
  sockets.on("connection", (socket) => (handler as unknown as SocketHandler)(socket, sockets.clients));
}

main().catch((error: unknown) => {
  console.error("user code load error:", error);
  process.exit(1);
});
