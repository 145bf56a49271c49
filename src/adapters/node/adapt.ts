/** Makes what a module exports, be it a handler or a web application, something that Fission's runtime can serve. */
import type { RequestListener } from "node:http";
import type { State } from "../../contracts/state";
import { applicationListener, isApplication, mounted } from "./applications";
import { withAuth } from "./auth";
import { enriched, type RuntimeHandler } from "./handlers";
import { withRawBody } from "./raw-body";

export interface Adapted {
  /** For the runtime to call. */
  readonly handler: RuntimeHandler;
  /** Stands before the runtime's own listener. */
  readonly listener: (runtime: RequestListener) => RequestListener;
}

export interface Equipment {
  readonly state: State;
  readonly hasState: boolean;
  /** Without a gate, claims are only what a caller says of itself. */
  readonly hasGate: boolean;
}

const RUNTIME_PATHS = ["/specialize", "/v2/specialize"];

/** What to serve of a module. The exports of a CommonJS one are under its `default`. */
export function findServable(loaded: object, exportName: string): object | undefined {
  const outer = loaded as Record<string, Record<string, unknown> | undefined>;
  const inner = outer.default;
  const named = (name: string): unknown[] => [outer[name], inner?.[name]];
  const candidates = exportName ? named(exportName) : ["default", "handler", "app"].flatMap(named);
  return candidates.find((each): each is object => typeof each === "function" || isApplication(each));
}

/** A `fetch` method gets another request than Node's. */
function withAuthInFetch(application: object): object {
  const { fetch } = application as { fetch?: (request: Request, ...rest: unknown[]) => unknown };
  if (typeof application === "function" || typeof fetch !== "function") return application;
  return { fetch: (request: Request, ...rest: unknown[]) => fetch.call(application, withAuth(request), ...rest) };
}

/** A handler always gets `state`, whose errors say what is missing. An application may have its own use for the name. */
export async function adapt(servable: object, { state, hasState, hasGate }: Equipment): Promise<Adapted> {
  const vouch = (listener: RequestListener): RequestListener =>
    hasGate ? (request, response) => listener(withAuth(request), response) : listener;
  if (!isApplication(servable))
    return { handler: enriched(servable as RuntimeHandler, state), listener: (runtime) => vouch(withRawBody(runtime)) };
  const application = vouch(mounted(await applicationListener(hasGate ? withAuthInFetch(servable) : servable)));
  return {
    // The runtime calls this only for a WebSocket, which it has accepted itself.
    handler: (socket) => (socket as { close(): void }).close(),
    listener: (runtime) => (request, response) =>
      (request.method === "POST" && RUNTIME_PATHS.includes(request.url ?? "") ? runtime : application)(
        hasState ? Object.assign(request, { state }) : request,
        response,
      ),
  };
}
