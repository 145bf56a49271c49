/** Serves one function under the contract of Fission's Node runtime. */
import { existsSync, readdirSync, readFileSync, statSync, writeSync } from "node:fs";
import path from "node:path";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import express, { type Express, type Request, type Response } from "express";
import { WebSocketServer, type WebSocket } from "ws";
import { resolveServices } from "./cluster-dns";
import { mount } from "./mounts";
import { refuseAsFissionDoes } from "./node-refusal";
import { READY_DESCRIPTOR, SOCKET, type Specialization } from "./protocol";

type Reply = (status?: number, body?: unknown, headers?: Record<string, string>) => void;
type Result = { status?: number; body?: unknown; headers?: Record<string, string> };
type Handler = (context?: { request: Request; response: Response }, reply?: Reply) => Result | Promise<Result>;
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
  const handler: unknown = exportName ? (loaded[exportName] ?? loaded.default?.[exportName]) : loaded.default;
  if (typeof handler === "function") return handler as Handler;
  throw new Error(`${path.basename(file)} has no function as its ${exportName ?? "default"} export`);
}

function call(handler: Handler, request: Request, response: Response): void {
  const reply: Reply = (status, body, headers) => {
    if (!status) return;
    response.set(headers ?? {}).status(status);
    if (body instanceof Readable) body.pipe(response);
    else response.send(body);
  };
  const fail = (error: unknown): void => {
    console.error("Function error:", error);
    if (!response.headersSent) reply(500, "Internal server error");
  };
  if (handler.length < 2) {
    const result = handler.length === 0 ? handler() : handler({ request, response });
    Promise.resolve(result)
      .then(({ status, body, headers }) => reply(status, body, headers))
      .catch(fail);
    return;
  }
  try {
    void handler({ request, response }, reply);
  } catch (error) {
    fail(error);
  }
}

function createApp(handler: Handler): Express {
  const limit = process.env.BODY_PARSER_LIMIT ?? "1mb";
  return express()
    .use(express.urlencoded({ extended: false, limit }), express.json({ limit }), express.raw({ limit }))
    .use(express.text({ type: "text/*", limit }))
    .post(["/specialize", "/v2/specialize"], (_, response) => void response.status(400).send("Not a generic container"))
    .use((request, response) => call(handler, request, response));
}

async function main(): Promise<void> {
  const root = process.cwd();
  mount(root, ["/secrets", "/configs"]);
  // Express loads its parsers on first use. Doing that while still generic shortens the cold start.
  createApp(() => ({}));
  const specialization = (await json(process.stdin)) as Specialization;
  Object.assign(process.env, specialization.variables);
  resolveServices(specialization.services, "ask the system");
  process.on("uncaughtException", (error) => console.error("Caught exception:", error));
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
