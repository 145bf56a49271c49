/** Checks each call by the rules of its route, and passes on those that pass. */
import type { IncomingMessage, OutgoingHttpHeaders, Server, ServerResponse } from "node:http";
import { sha256Hex } from "../../base/bytes";
import { CLAIMS_HEADER, type GateRoute, type GateTable, HEALTH_PATH, type Hiding } from "../../contracts/front-door";
import { privatePrefixOf } from "../../fission/events/private-urls";
import { forward } from "./forward";
import { Keys } from "./keys";
import { addressOf, Limiter } from "./limiter";
import { Routes } from "./matching";
import { mistakesOf } from "./mistakes";
import { Refusal } from "./refusal";
import { serverFor } from "./server";
import { Tokens } from "./tokens";

type Claims = Readonly<Record<string, unknown>>;

const headerOf = ({ headers }: IncomingMessage, name: string): string | undefined =>
  headers[name.toLowerCase()]?.toString();

/** CGI, and so WSGI and PHP, read other characters of a name as a hyphen. */
const isClaims = (name: string): boolean => name.replace(/[^a-z]/g, "-") === CLAIMS_HEADER;

/** It grants only the asking: the call itself needs a credential, and its answer the function's own CORS headers. */
function preflightHeaders({ method, headers }: IncomingMessage): OutgoingHttpHeaders | undefined {
  const { origin, "access-control-request-method": wanted, "access-control-request-headers": named = "" } = headers;
  if (method !== "OPTIONS" || !origin || !wanted) return undefined;
  return {
    ...{ "access-control-allow-origin": origin, "access-control-allow-credentials": "true" },
    ...{ "access-control-allow-methods": wanted, "access-control-allow-headers": named },
  };
}

const keyHeadersOf = (routes: readonly GateRoute[]): string[] =>
  routes.flatMap(({ auth }) => (auth?.type === "apiKey" ? auth.header.toLowerCase() : []));

function onwardHeaders(request: IncomingMessage, passed: readonly GateRoute[], claims?: Claims): OutgoingHttpHeaders {
  const keyHeaders = keyHeadersOf(passed);
  // Of several, only the first has been checked.
  const given = { ...request.headersDistinct, authorization: request.headers.authorization };
  const kept = Object.entries(given).filter(([name, value]) => value && !isClaims(name) && !keyHeaders.includes(name));
  const encoded = claims && Buffer.from(JSON.stringify(claims)).toString("base64url");
  return { ...Object.fromEntries(kept), ...(encoded && { [CLAIMS_HEADER]: encoded }) };
}

/** For `CDN-Loop`. With no inner route, the router may give a call back to the gate. */
function markOf(inner: Hiding, url: string): string {
  return `gate-${sha256Hex(JSON.stringify([inner, privatePrefixOf(url)])).slice(0, 12)}`;
}

class Gate {
  private readonly routes: Routes;
  private readonly tokens = new Tokens();
  private readonly keys = new Keys();
  private readonly limiters = new Map<GateRoute, Limiter>();
  private readonly mistaken: readonly GateRoute[];

  constructor(private readonly table: GateTable) {
    this.routes = new Routes(table.routes);
    this.mistaken = table.routes.filter(mistakesOf);
  }

  async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const forwardedFor = headerOf(request, "x-forwarded-for");
    if (forwardedFor === undefined && request.url === HEALTH_PATH) return this.reportHealth(response);
    const url = headerOf(request, "x-fission-full-url");
    if (url?.startsWith("/fission-function/")) return this.turnDown(request, response);
    // Without a forwarded host, the router would put the inner route's secret one there.
    const hasHost = headerOf(request, "x-forwarded-host") || headerOf(request, "forwarded");
    if (!url || !hasHost || !forwardedFor) throw new Refusal(400, "The call lacks a header that the router adds.");
    const { inner, all } = this.destinationOf(request.method!, url);
    const [mark, loop] = [markOf(inner, url), headerOf(request, "cdn-loop")];
    if (loop?.includes(mark) || all.some((each) => !each.inner)) throw new Refusal(404, "No route takes this call.");
    if (all.some((each) => this.mistaken.includes(each))) throw new Refusal(500, "This route's rules are wrong.");
    const preflight = all.some(({ auth }) => auth) && preflightHeaders(request);
    if (preflight) return void response.writeHead(204, preflight).end();
    let claims: Claims | undefined;
    for (const each of all) claims = (await this.admit(request, each, forwardedFor)) ?? claims;

    const headers = { ...onwardHeaders(request, all, claims), "cdn-loop": loop ? `${loop}, ${mark}` : mark };
    await forward(request, response, { router: this.table.router, inner, url, headers });
  }

  /** `all` are the routes whose rules apply. A private route has none, since its URL is the credential. */
  private destinationOf(method: string, url: string): { inner: Hiding; all: readonly GateRoute[] } {
    const [hiding, prefix] = [this.table.private, privatePrefixOf(url)];
    if (hiding && prefix) return { inner: hiding.host ? hiding : { prefix: hiding.prefix + prefix }, all: [] };
    const { route, others } = this.routes.match(method, url);
    return { inner: route.inner!, all: [...others, route] };
  }

  /**
   * A call that names the gate itself, or that the router has stored at its caller's wish, comes with no route. A refusal
   * makes a stored one a dead letter, which keeps its headers, so one with a key is dropped instead.
   */
  private turnDown(request: IncomingMessage, response: ServerResponse): void {
    const id = headerOf(request, "x-fission-invocation-id");
    const hasKey = keyHeadersOf(this.table.routes).some((name) => headerOf(request, name));
    if (!id || !hasKey) throw new Refusal(404, "No route takes this call.");
    console.error(`The background call ${id} was dropped. Behind a gate, only a route with async: true makes one.`);
    response.writeHead(204).end();
  }

  private async admit(request: IncomingMessage, route: GateRoute, forwardedFor: string): Promise<Claims | undefined> {
    const { auth, rateLimit } = route;
    let claims: Claims | undefined;
    if (auth?.type === "jwt") claims = await this.tokens.claimsOf(request.headers.authorization, auth);
    else if (auth) claims = this.keys.claimsOf(headerOf(request, auth.header), auth);
    if (rateLimit) {
      if (!this.limiters.has(route)) this.limiters.set(route, new Limiter(rateLimit.perMinute));
      const subject = claims?.sub;
      const caller =
        subject === undefined ? addressOf(forwardedFor, rateLimit.trustedProxies) : JSON.stringify([subject]);
      this.limiters.get(route)!.admit(caller);
    }
    return claims;
  }

  private reportHealth(response: ServerResponse): void {
    const [wrong] = this.mistaken;
    if (wrong) throw new Refusal(500, `The route ${wrong.path}: ${mistakesOf(wrong)}`);
    for (const { auth } of this.table.routes) {
      if (auth?.type !== "apiKey" || this.keys.of(auth).length > 0) continue;
      throw new Refusal(
        500,
        `The Secret ${auth.secret} does not exist or holds no key, so nobody could call its routes.`,
      );
    }
    response.writeHead(204).end();
  }
}

function refuse(response: ServerResponse, error: unknown): void {
  // Only the code, since a message may quote a header.
  if (!(error instanceof Refusal)) console.error(`A call was not passed on: ${(error as { code?: string }).code}`);
  const { status, message, headers } =
    error instanceof Refusal ? error : new Refusal(502, "The call was not passed on.");
  response.writeHead(status, { ...headers, "content-type": "application/json", "cache-control": "no-store" });
  response.end(JSON.stringify({ error: message }));
}

export function gateServer(table: GateTable): Server {
  const gate = new Gate(table);
  return serverFor(
    (request, response) => void gate.serve(request, response).catch((error: unknown) => refuse(response, error)),
  );
}
