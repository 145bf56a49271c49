/** The kubelet endpoints that the API server calls for a pod's `log`, `portforward` and `exec` subresources. */
import type { IncomingMessage, ServerResponse } from "node:http";
import https from "node:https";
import net from "node:net";
import { posix } from "node:path";
import { WebSocketServer, type WebSocket } from "ws";
import { listen, type Listener, LOOPBACK } from "../../base/loopback";
import type { ObjectRef } from "../../cluster/api/objects";
import type { Certificates } from "../control-plane/certificates";
import { sendText, urlOf } from "../servers";
import type { LogEntry, PodLog } from "./pod-log";

const CHANNEL_PROTOCOL = "v4.channel.k8s.io";
const DATA_CHANNEL = 0;
const ERROR_CHANNEL = 1;
const STDOUT_CHANNEL = 1;
const STATUS_CHANNEL = 3;

/** What stands behind a Pod object. */
export interface Sandbox {
  readonly log: PodLog;
  /** Once the container has been restarted, what it wrote before. */
  readonly previousLog?: PodLog;
  /** The logs of the other containers, by name. */
  readonly sidecars?: ReadonlyMap<string, PodLog>;
  /** The loopback port or the socket file behind each container port. */
  readonly ports?: Readonly<Record<number, number | string>>;
  /** What `cat` finds there. No other command runs. */
  readonly readFile?: (path: string) => string | undefined;
}

export function startKubelet(
  certificates: Certificates,
  find: (pod: ObjectRef) => Sandbox | undefined,
): Promise<Listener> {
  const locate = (request: IncomingMessage, endpoint: string): Sandbox | undefined => {
    const [, first, namespace, name = ""] = urlOf(request).pathname.split("/");
    return first === endpoint ? find({ namespace, name }) : undefined;
  };
  const server = https.createServer({ ...certificates, requestCert: true }, (request, response) => {
    const sandbox = locate(request, "containerLogs");
    const { pathname, searchParams } = urlOf(request);
    const main = searchParams.get("previous") === "true" ? sandbox?.previousLog : sandbox?.log;
    const log = sandbox?.sidecars?.get(posix.basename(pathname)) ?? main;
    if (log) sendLog(log, searchParams, response);
    else sendText(response, 404, "pod does not exist");
  });
  const sockets = new WebSocketServer({
    server,
    handleProtocols: () => CHANNEL_PROTOCOL,
    verifyClient: ({ req }: { req: IncomingMessage }) =>
      (locate(req, "portForward") ?? locate(req, "exec")) !== undefined,
  });
  sockets.on("connection", (socket, request) => {
    const { searchParams } = urlOf(request);
    if (searchParams.has("command")) return execute(socket, searchParams.getAll("command"), locate(request, "exec"));
    const port = Number(searchParams.get("port"));
    forward(socket, port, locate(request, "portForward")?.ports?.[port]);
  });
  return listen(server);
}

function sendLog(log: PodLog, query: URLSearchParams, response: ServerResponse): void {
  const send = ({ at, text }: LogEntry): void =>
    void response.write(query.get("timestamps") === "true" ? `${at.toISOString()} ${text}\n` : `${text}\n`);
  const since = query.has("sinceSeconds")
    ? Date.now() - 1000 * Number(query.get("sinceSeconds"))
    : new Date(query.get("sinceTime") ?? 0).getTime();
  const entries = log.entries.filter(({ at }) => at.getTime() >= since);

  response.writeHead(200, { "content-type": "text/plain" }).flushHeaders();
  entries.slice(Math.max(0, entries.length - Number(query.get("tailLines") ?? Infinity))).forEach(send);
  const end = (): void => void response.end();
  if (query.get("follow") !== "true" || log.ended) return end();
  log.on("entry", send).once("end", end);
  response.once("close", () => log.off("entry", send).off("end", end));
}

/** Every message starts with its channel's number. */
function frame(channel: number, data: Buffer | string): Buffer {
  return Buffer.concat([Buffer.of(channel), Buffer.from(data)]);
}

function execute(socket: WebSocket, [program, ...paths]: string[], sandbox: Sandbox | undefined): void {
  socket.on("error", () => socket.terminate());
  const files = program === "cat" ? paths.map((path) => sandbox?.readFile?.(path)) : [undefined];
  const failure = { status: "Failure", message: "the local cluster has no such program or file" };
  socket.send(frame(STDOUT_CHANNEL, files.join("")));
  socket.send(frame(STATUS_CHANNEL, JSON.stringify(files.includes(undefined) ? failure : { status: "Success" })));
  socket.close();
}

/** Each channel opens with the port's number. */
function forward(socket: WebSocket, port: number, target: number | string | undefined): void {
  for (const channel of [DATA_CHANNEL, ERROR_CHANNEL]) socket.send(frame(channel, Buffer.of(port & 255, port >> 8)));
  socket.on("error", () => socket.terminate());
  const fail = (reason: string): void => {
    socket.send(frame(ERROR_CHANNEL, Buffer.from(`error forwarding port ${port}: ${reason}`)));
    socket.close();
  };
  if (target === undefined) return fail("connection refused");

  const connection = typeof target === "string" ? net.connect(target) : net.connect(target, LOOPBACK);
  connection.on("data", (data) => {
    connection.pause();
    socket.send(frame(DATA_CHANNEL, data), () => connection.resume());
  });
  connection.on("drain", () => socket.resume());
  connection.on("error", (error) => fail(error.message));
  connection.on("close", () => {
    socket.resume();
    socket.close();
  });
  socket.on("message", (message: Buffer) => {
    if (message[0] === DATA_CHANNEL && connection.writable && !connection.write(message.subarray(1))) socket.pause();
  });
  socket.on("close", () => connection.destroy());
}
