/** Web frameworks, each as the listener of a Node server. They get the request before the runtime reads its body. */
import { type IncomingMessage, type RequestListener, Server } from "node:http";
import { createRequestListener } from "@remix-run/node-fetch-server";

interface Application {
  /** Express. */
  handle?: RequestListener;
  /** Koa. */
  callback?(): RequestListener;
  /** Fastify. */
  routing?: RequestListener;
  ready?(): Promise<unknown>;
  /** Hono, and others that follow the web's standards. */
  fetch?(request: Request, environment: unknown, context: object): Response | Promise<Response>;
}

/** The process outlives a response, so work after it only needs its failure logged. */
const EXECUTION = {
  waitUntil: (work: unknown): void => void Promise.resolve(work).catch(console.error),
  passThroughOnException: (): void => {},
  props: {},
};

function has(value: unknown, ...methods: string[]): boolean {
  return methods.every((method) => typeof (value as Record<string, unknown> | undefined)?.[method] === "function");
}

export function isApplication(value: unknown): boolean {
  if (typeof value === "function") return has(value, "handle", "listen");
  return (
    value instanceof Server || has(value, "fetch") || has(value, "callback", "use") || has(value, "routing", "ready")
  );
}

export async function applicationListener(application: Application): Promise<RequestListener> {
  if (application instanceof Server) return (request, response) => application.emit("request", request, response);
  if (typeof application === "function") return application;
  if (application.fetch)
    return createRequestListener((request) => application.fetch!(request, process.env, EXECUTION), {
      trustProxy: true,
    });
  if (application.callback) return application.callback();
  await application.ready!();
  return application.routing!.bind(application);
}

/** What the router has cut from the start of the path. Behind a gate, an older router does not say, and the gate does. */
function prefixOf({ url = "/", headers }: IncomingMessage): string {
  const [whole = ""] = String(headers["x-fission-full-url"] ?? headers["x-forwarded-uri"] ?? "").split("?");
  const rest = url.split("?")[0]!.replace(/\/$/, "");
  const trimmed = whole.replace(/\/$/, "");
  return trimmed.endsWith(rest) ? trimmed.slice(0, trimmed.length - rest.length) : "";
}

/** Shows `listener` the scheme and the host that were called, and where it is mounted, for its links and redirects. */
export function mounted(listener: RequestListener): RequestListener {
  return (request, response) => {
    const { headers, rawHeaders } = request;
    const [host, prefix] = [headers["x-forwarded-host"], prefixOf(request)];
    if (typeof host === "string" && host) headers.host = host.split(",")[0];
    // Express, Koa and Fastify all go by this. The router's connection serves other callers too.
    Object.assign(request.socket, { encrypted: /^https\b/i.test(String(headers["x-forwarded-proto"])) });
    if (prefix && !headers["x-forwarded-prefix"]) {
      headers["x-forwarded-prefix"] = prefix;
      rawHeaders.push("X-Forwarded-Prefix", prefix);
    }
    listener(Object.assign(request, { baseUrl: prefix, originalUrl: prefix + request.url }), response);
  };
}
