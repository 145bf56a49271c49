import type { IncomingMessage, OutgoingHttpHeaders, Server, ServerResponse } from "node:http";
import { posix } from "node:path";
import { unescape } from "node:querystring";
import type { Duplex } from "node:stream";
import { sha256Hex } from "../../../base/bytes";
import { listen } from "../../../base/loopback";
import { readUpTo } from "../../../cluster/api/http";
import type { Stored } from "../../../cluster/api/objects";
import { HANG_UP_METHOD } from "../../../fission/components/services";
import { DEAD_LETTERS_PATH, MODE_HEADER, TOPIC_PATH } from "../../../fission/events/background";
import type { Context } from "../../context";
import { handling, NOT_FOUND, sendJson, sendText, urlOf } from "../../servers";
import { versionOf } from "../chart";
import type { ExecutorStandIn } from "../executor/executor";
import { verifierOf } from "../signatures";
import type { StoredWork } from "../store/stored-work";
import type { Tenancy } from "../tenancy";
import { applyCors, isPreflight, preflightHeaders } from "./cors";
import type { Invocations, Origin } from "./invocations";
import type { Metrics } from "./metrics";
import { type Call, proxy } from "./proxy";
import { isActive, type Match, pickTarget, RouteTable } from "./route-table";
import { createRouterServer } from "./websockets";

const INTERNAL_BODY_LIMIT_BYTES = 64 * 1024 * 1024;

type ParseError = Error & { rawPacket?: Buffer };

/** The path as sent, and the query with its `?`. */
function split({ url = "/" }: IncomingMessage): [path: string, query: string] {
  const end = url.includes("?") ? url.indexOf("?") : url.length;
  return [url.slice(0, end), url.slice(end)];
}

function withVary(headers: OutgoingHttpHeaders): OutgoingHttpHeaders {
  if (headers["access-control-allow-origin"] === "*") return headers;
  return { ...headers, vary: [headers.vary, "Origin"].filter(Boolean).join(", ") };
}

/** Fission's router: the public listener, and from 1.23 the internal one. */
export class Router {
  private readonly routes: RouteTable;

  constructor(
    private readonly context: Context,
    private readonly executor: ExecutorStandIn,
    private readonly tenancy: Tenancy,
    private readonly records: { readonly invocations: Invocations; readonly metrics: Metrics },
    private readonly work?: StoredWork,
  ) {
    this.routes = new RouteTable(context, tenancy);
  }

  async start(port?: number): Promise<{ router: number; internalRouter?: number }> {
    const open = async (server: Server, wanted?: number): Promise<number> => {
      const listener = await listen(server, wanted);
      this.context.onStop(() => listener.close());
      return listener.port;
    };
    const router = await open(
      createRouterServer(handling((request, response) => this.servePublic(request, response))),
      port,
    );
    if (!this.context.release.has("internalRouter")) return { router };
    const internal = createRouterServer(handling((request, response) => this.serveInternal(request, response)));
    internal.on("clientError", (error: ParseError, socket) => this.serveUnknownMethod(error, socket));
    return { router, internalRouter: await open(internal) };
  }

  /** Go passes any method on, and the runtime hangs up on it. Node does not parse one that it does not know. */
  private serveUnknownMethod({ rawPacket }: ParseError, socket: Duplex): void {
    const [method, path = ""] = String(rawPacket).split(" ");
    const fn = method === HANG_UP_METHOD && this.findByName(path)?.fn;
    if (fn) this.executor.hangUp(fn);
    socket.end("HTTP/1.1 400 Bad Request\r\nconnection: close\r\n\r\n");
  }

  private async servePublic(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { release } = this.context;
    const [path, query] = split(request);
    response.setHeader("x-content-type-options", "nosniff");
    if (!release.has("literalMatching") && posix.normalize(path) !== path) {
      return void response.writeHead(301, { location: posix.normalize(path) + query }).end();
    }
    // The router tries its own paths last.
    const match = this.routes.match(request.method!, request.headers.host ?? "", unescape(path));
    if (typeof match === "object") return this.callRoute(match, request, response);
    if (path === "/router-healthz" || path === "/readyz") return sendText(response, 200);
    if (path === "/_version") {
      const ServerTime = { Timezone: "UTC", CurrentTime: new Date() };
      return sendJson(response, 200, { Build: { Version: `v${versionOf(release)}` }, ServerTime });
    }
    if (!release.has("internalRouter") && path.startsWith("/fission-function/")) {
      return this.callByName(request, response);
    }
    if (path === "/" && request.method === "GET") return sendText(response, 200);
    sendText(response, match, match === 404 ? NOT_FOUND : "");
  }

  private async serveInternal(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (Number(request.headers["content-length"]) > INTERNAL_BODY_LIMIT_BYTES) return sendText(response, 413);
    const isAuthentic = verifierOf(this.context, "router-internal", request);
    const { bytes, truncated } = await readUpTo(request, INTERNAL_BODY_LIMIT_BYTES);
    if (truncated) return sendText(response, 413);
    if (!isAuthentic(sha256Hex(bytes))) return sendText(response, 401);
    const exchange = { request, response, url: urlOf(request), body: bytes };
    if (this.work && request.url!.startsWith(DEAD_LETTERS_PATH)) return this.work.calls.serveDeadLetters(exchange);
    if (this.work && request.url!.startsWith(TOPIC_PATH)) return this.work.topics.serve(exchange);
    await this.callByName(request, response, bytes);
  }

  private async callRoute(
    { route, parameters }: Match,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    const { corsConfig, prefix, keepPrefix } = route.trigger.spec;
    const { origin } = request.headers;
    if (corsConfig && isPreflight(request)) {
      const granted = preflightHeaders(corsConfig, origin, route.methods);
      return void response.writeHead(granted ? 204 : 403, withVary(granted ?? {})).end();
    }
    const [path, query] = split(request);
    const kept = prefix && !keepPrefix && path.startsWith(prefix) ? path.slice(prefix.length) : path;
    await this.call({
      fn: pickTarget(route),
      trigger: route.trigger,
      request,
      response,
      parameters,
      target: (prefix ? kept.replace(/^\/?/, "/") : "/") + query,
      editHeaders: (headers) => withVary(corsConfig ? applyCors(corsConfig, origin, headers) : headers),
    });
  }

  /** `/fission-function/<namespace>/<name>`, but `/fission-function/<name>` in `default`. */
  private findByName(path: string): { fn: Stored<"Function">; subpath: string[] } | undefined {
    const [, root, first = "", ...rest] = path.split("/");
    const readings = [
      ...(first === "default" ? [] : [{ namespace: first, name: rest[0] ?? "", subpath: rest.slice(1) }]),
      { namespace: "default", name: first, subpath: rest },
    ];
    for (const { subpath, ...address } of root === "fission-function" ? readings : []) {
      const fn = this.context.store.get("Function", address);
      if (isActive(fn) && this.tenancy.serves("router", address.namespace)) return { fn, subpath };
    }
    return undefined;
  }

  private async callByName(request: IncomingMessage, response: ServerResponse, body?: Buffer): Promise<void> {
    const [path, query] = split(request);
    const found = this.findByName(path);
    if (!found) return sendText(response, 404, NOT_FOUND);
    await this.call({ fn: found.fn, request, response, body, target: `/${found.subpath.join("/")}${query}` });
  }

  private async call(call: Call & Origin): Promise<void> {
    const { fn, request, trigger } = call;
    const isAsync =
      trigger?.spec.invocationMode === "async" || String(request.headers[MODE_HEADER]).toLowerCase() === "async";
    if (this.work && isAsync) return this.work.calls.accept(fn, request, call.response, call.body);
    const [startedAt, started] = [new Date(), performance.now()];
    const onStatus = (code: number): void => {
      const path = trigger?.spec.prefix || (trigger?.spec.relativeurl ?? "");
      const seconds = (performance.now() - started) / 1000;
      this.records.metrics.countCall(fn.metadata, { path, method: request.method!, code, seconds });
    };
    const status = await proxy(this.context.release, this.executor, call, onStatus);
    this.records.invocations.record(call, status, startedAt);
  }
}
