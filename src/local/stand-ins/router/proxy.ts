/** Carries one request from the router to a function's process, and its answer back. */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import http, { type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import pRetry from "p-retry";
import { LOOPBACK } from "../../../base/loopback";
import { endToEnd, isWebSocket, splice } from "../../../base/proxying";
import type { Stored } from "../../../cluster/api/objects";
import { RUNTIME_PORT } from "../../../fission/components/workloads";
import { DEFAULTS } from "../../../fission/defaults";
import type { Release } from "../../../fission/releases";
import { sendJson, sendText } from "../../servers";
import type { ExecutorStandIn } from "../executor/executor";
import { CapacityError, type Lease } from "../executor/replicas";

const CLIENT_LEFT = 499;
/** After 1, 2, 4 and 8 s. */
const CAPACITY_RETRIES = 4;

const FAILURES = {
  capacity: { status: 429, component: "executor", reason: "capacity_exceeded" },
  start: { status: 500, component: "executor", reason: "specialization_failed" },
  // For a time-out too: Fission means to answer 504, and does not recognize its own error.
  broken: { status: 500, component: "function", reason: "function_error" },
  streamIdle: { status: 504, component: "timeout", reason: "stream_idle" },
  streamTooLong: { status: 504, component: "timeout", reason: "stream_max_duration" },
} as const;

type Failure = (typeof FAILURES)[keyof typeof FAILURES];

export interface Call {
  readonly fn: Stored<"Function">;
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  /** The path and query that the function sees. */
  readonly target: string;
  readonly parameters?: Readonly<Record<string, string>>;
  /** The body, if it has already been read from the request. */
  readonly body?: Buffer;
  readonly editHeaders?: (headers: OutgoingHttpHeaders) => OutgoingHttpHeaders;
}

function requestHeaders({ fn: { metadata }, request, parameters = {}, body }: Call): OutgoingHttpHeaders {
  const { host = "", forwarded, "x-forwarded-host": forwardedHost, "x-forwarded-for": forwardedFor } = request.headers;
  const headers: OutgoingHttpHeaders = {
    ...endToEnd(request.headers),
    ...(!forwarded && !forwardedHost && { forwarded: `host=${host};`, "x-forwarded-host": host }),
    ...(isWebSocket(request) && { connection: "Upgrade", upgrade: "websocket" }),
    host: `${LOOPBACK}:${RUNTIME_PORT}`,
    "x-forwarded-for": [forwardedFor, request.socket.remoteAddress].filter(Boolean).join(", "),
    "x-fission-full-url": request.url,
    "x-fission-function-name": metadata.name,
    "x-fission-function-namespace": metadata.namespace,
    "x-fission-function-uid": metadata.uid,
    "x-fission-function-resourceversion": metadata.resourceVersion,
  };
  // Go sends a header's UTF-8 bytes, and Node writes each character as one byte.
  for (const [name, value] of Object.entries(parameters)) {
    headers[`x-fission-params-${name.toLowerCase()}`] = Buffer.from(value).toString("latin1");
  }
  if (body && headers["transfer-encoding"]) {
    delete headers["transfer-encoding"];
    headers["content-length"] = body.length;
  }
  // Go drops what `Connection` lists after the router has added its headers, and before it notes the caller and the host.
  for (const name of (request.headers.connection ?? "").toLowerCase().split(/\s*,\s*/))
    if (name.startsWith("x-") && !name.startsWith("x-forwarded-")) delete headers[name];
  return headers;
}

/** Ends with the body's last byte. A later end is one more write, which fails if the function has answered and hung up. */
function forwardBody(request: IncomingMessage, outgoing: http.ClientRequest): void {
  let remaining = Number(request.headers["content-length"]);
  request.pipe(outgoing);
  request.on("data", (chunk: Buffer) => {
    remaining -= chunk.length;
    if (remaining === 0) outgoing.end();
  });
}

/** Starts the Function's time limits. A streaming Function is limited by its silences instead of its total time. */
function startClocks(
  { spec }: Stored<"Function">,
  abort: AbortController,
): { onProgress: () => void; stop: () => void } {
  const { streaming, functionTimeout } = spec;
  const clock = (seconds: number | undefined, failure: Failure): NodeJS.Timeout | undefined =>
    seconds ? setTimeout(() => abort.abort(failure), 1000 * seconds) : undefined;
  const idle = streaming && clock(streaming.idleTimeoutSeconds || DEFAULTS.streamIdleSeconds, FAILURES.streamIdle);
  const total = streaming
    ? clock(streaming.maxDurationSeconds, FAILURES.streamTooLong)
    : clock(functionTimeout || DEFAULTS.timeoutSeconds, FAILURES.broken);
  const stop = (): void => [idle, total].forEach((timer) => clearTimeout(timer));
  abort.signal.addEventListener("abort", stop);
  return { onProgress: () => void idle?.refresh(), stop };
}

/** A cold start has as long as the call itself then has. */
function leaseFor(executor: ExecutorStandIn, fn: Stored<"Function">): Promise<Lease | Failure> {
  return new Promise((resolve) => {
    let isLate = false;
    const shouldRetry = ({ error }: { error: Error }): boolean => error instanceof CapacityError && !isLate;
    const giveUp = (): void => ((isLate = true), resolve(FAILURES.start));
    const timer = fn.spec.functionTimeout ? setTimeout(giveUp, 1000 * fn.spec.functionTimeout) : undefined;
    void pRetry(() => executor.acquire(fn), { retries: CAPACITY_RETRIES, shouldRetry, unref: true })
      .then((lease) => (isLate ? lease.release() : resolve(lease)))
      .catch((error: unknown) => resolve(error instanceof CapacityError ? FAILURES.capacity : FAILURES.start))
      .finally(() => clearTimeout(timer));
  });
}

/** Resolves with the status that the call ended in. `onStatus` gets the one that its caller is sent, once it is known. */
export async function proxy(
  release: Release,
  executor: ExecutorStandIn,
  call: Call,
  onStatus: (status: number) => void,
): Promise<number> {
  const { fn, request, response, target, body, editHeaders = (same) => same } = call;
  const requestId = release.has("requestIds") ? String(request.headers["x-fission-request-id"] ?? randomUUID()) : "";
  const idHeader = requestId ? { "x-fission-request-id": requestId } : {};
  const setHeaders = (headers: OutgoingHttpHeaders): void => {
    for (const [name, value] of Object.entries(editHeaders({ ...headers, ...idHeader })))
      response.setHeader(name, value!);
  };
  let isReported = false;
  const report = (status: number): number => {
    if (!isReported) onStatus(status);
    isReported = true;
    return status;
  };
  const fail = ({ status, component, reason }: Failure): number => {
    if (response.headersSent) {
      response.destroy();
    } else if (requestId) {
      setHeaders({ "x-fission-component": component });
      sendJson(response, status, { component, reason, requestId });
    } else {
      setHeaders({});
      sendText(
        response,
        status,
        status === 504 ? "no response from function before timeout" : "error sending request to function",
      );
    }
    return report(status);
  };

  const abort = new AbortController();
  response.once("close", () => abort.abort(CLIENT_LEFT));
  const lease = await leaseFor(executor, fn);
  if ("status" in lease) return fail(lease);

  let hasTimedOut = false;
  try {
    abort.signal.throwIfAborted();
    const clocks = startClocks(fn, abort);
    // Told to close, a function that answers early would hang up on the rest of the body, and its answer be lost.
    const connection = release.has("keptConnections") ? "keep-alive" : "close";
    const headers = { connection, ...requestHeaders(call), ...idHeader };
    const { socketPath } = lease;
    const outgoing = http.request({
      socketPath,
      method: request.method,
      path: target,
      headers,
      agent: false,
      signal: abort.signal,
    });
    // A function may answer without reading its request. Any other failure shows while waiting for the answer.
    outgoing.on("error", () => {});
    if (body) outgoing.end(body);
    else forwardBody(request, outgoing);
    const answered = await Promise.race([once(outgoing, "response"), once(outgoing, "upgrade")]);
    const [answer, tunnel, head] = answered as [IncomingMessage, Socket?, Buffer?];
    report(answer.statusCode!);
    if (tunnel) {
      clocks.stop();
      await splice(request.socket, answer, tunnel, head!);
      return answer.statusCode!;
    }
    setHeaders(endToEnd(answer.headers));
    response.statusCode = answer.statusCode!;
    if (!answer.headers["content-length"]) response.flushHeaders();
    await pipeline(answer.on("data", clocks.onProgress), response);
    return response.statusCode;
  } catch {
    const reason = abort.signal.reason as Failure | typeof CLIENT_LEFT | undefined;
    if (reason === CLIENT_LEFT) return report(CLIENT_LEFT);
    hasTimedOut = reason !== undefined;
    return fail(reason ?? FAILURES.broken);
  } finally {
    lease.release(hasTimedOut);
  }
}
