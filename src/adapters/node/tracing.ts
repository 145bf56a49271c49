/** A call's request id and trace mark what its handler logs, and go along to the functions in `calls`. */
import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import diagnostics from "node:diagnostics_channel";
import http, { type ClientRequest, type RequestListener } from "node:http";
import { syncBuiltinESMExports } from "node:module";
import { type CallIds, marked } from "../../contracts/log-marks";

const REQUEST_ID = "x-fission-request-id";
const PRIVATE_PATH = "/_private/";

interface Call extends CallIds {
  /** To pass on. */
  readonly headers: readonly (readonly [string, string])[];
}

const current = new AsyncLocalStorage<Call>();

/** Runs `listener` as part of the request's call. An older router gives no id, so the caller is told of ours. */
export function traced(listener: RequestListener): RequestListener {
  return (request, response) => {
    const { [REQUEST_ID]: given, traceparent } = request.headers as Record<string, string | undefined>;
    const requestId = given && /^[!-~]{1,192}$/.test(given) ? given : randomUUID();
    if (requestId !== given) response.setHeader(REQUEST_ID, (request.headers[REQUEST_ID] = requestId));
    const traceId = /^\w\w-([0-9a-f]{32})-/.exec(traceparent ?? "")?.[1];
    const headers: Call["headers"] = [
      [REQUEST_ID, requestId],
      ...(traceId ? [["traceparent", traceparent!] as const] : []),
    ];
    current.run({ requestId, traceId, headers }, () => {
      // Node emits a body's events as part of the connection, which serves many calls.
      request.emit = AsyncResource.bind(request.emit.bind(request));
      listener(request, response);
    });
  };
}

function markLines(stream: NodeJS.WriteStream): void {
  const write = stream.write.bind(stream) as (...parameters: unknown[]) => boolean;
  let isAtStart = true;
  stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    const [call, isText] = [current.getStore(), typeof chunk === "string"];
    // Latin-1 keeps every byte as it is.
    const text = typeof chunk === "string" ? chunk : Buffer.from(chunk).toString("latin1");
    const goesOn = !isAtStart;
    if (text) isAtStart = text.endsWith("\n");
    if (!call || !text) return write(chunk, ...rest);
    const lines = text.split(/(?<=\n)/).map((line, index) => (index === 0 && goesOn ? line : marked(line, call)));
    return write(isText ? lines.join("") : Buffer.from(lines.join(""), "latin1"), ...rest);
  };
}

/** No other server is told. A header that the code has set stays. */
function passOn(path: string, has: (name: string) => boolean, add: (name: string, value: string) => void): void {
  if (!path.startsWith(PRIVATE_PATH)) return;
  for (const [name, value] of current.getStore()?.headers ?? []) if (!has(name)) add(name, value);
}

interface FetchRequest {
  readonly path: string;
  /** Names and values in turn. */
  readonly headers: readonly string[];
  addHeader(name: string, value: string): void;
}

/** Call it before the user's code loads, which may keep what it finds. */
export function startTracing(): void {
  [process.stdout, process.stderr].forEach(markLines);
  diagnostics.subscribe("undici:request:create", (message) => {
    const { request } = message as { request: FetchRequest };
    const has = (name: string): boolean => [request.headers].flat().some((each) => String(each).toLowerCase() === name);
    passOn(request.path, has, (name, value) => request.addHeader(name, value));
  });
  const start = http.request as (...parameters: unknown[]) => ClientRequest;
  const request = (...parameters: unknown[]): ClientRequest => {
    const outgoing = start(...parameters);
    const has = (name: string): boolean => outgoing.headersSent || outgoing.hasHeader(name);
    passOn(outgoing.path, has, (name, value) => outgoing.setHeader(name, value));
    return outgoing;
  };
  Object.assign(http, { request, get: (...parameters: unknown[]) => request(...parameters).end() });
  syncBuiltinESMExports();
}
