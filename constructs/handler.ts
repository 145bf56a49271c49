import type { IncomingMessage, ServerResponse } from "node:http";
import type { AuthClaims } from "../src/contracts/auth-claims";
import type { State } from "../src/contracts/state";

/** The Express request that Fission's Node runtime passes on. `Body` is what its parser made of the body. */
export interface HandlerRequest<Body = unknown> extends IncomingMessage {
  /** Parsed JSON or form data, text or a Buffer, by Content-Type. Undefined for any other type. */
  readonly body: Body;
  /** The body's bytes as they were sent, whatever their type. Reading it throws if they are over `bodyLimitMb`. */
  readonly rawBody: Buffer;
  /** The route's variables, decoded: `params.id` for `/orders/{id}`. */
  readonly params: Readonly<Record<string, string | undefined>>;
  /** The caller's verified claims. Undefined unless the call came by a route with `auth`. */
  readonly auth?: AuthClaims;
  /** The query's parameters. */
  readonly query: Readonly<Record<string, string | string[] | undefined>>;
  /** `/` on a `path` route, and what follows the prefix on a `prefix` route. */
  readonly path: string;
  /** A header. */
  get(header: string): string | undefined;
}

/** A handler's argument. */
export interface HandlerContext<Body = unknown> {
  /** The request. */
  readonly request: HandlerRequest<Body>;
  /** The response. Returning a result writes it. */
  readonly response: ServerResponse;
  /** `process.env`. `cdktf-fission types` writes a `Handler` that knows its names. */
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Its keyed state, if the Function has `state`. */
  readonly state: State;
}

/** What a handler returns. */
export interface HandlerResult {
  /** Required: without it Fission sends nothing, and the caller waits for the time-out. */
  readonly status: number;
  /** An object goes as JSON, a string as HTML unless `headers` says otherwise, and a Buffer or a stream as it is. */
  readonly body?: unknown;
  /** Response headers. */
  readonly headers?: Readonly<Record<string, string | readonly string[]>>;
}

/**
 * A function for Fission's Node runtime. Import it with `import type`, so that the library stays out of the bundle.
 * Give its parameter no default value: the runtime would then pass it nothing.
 */
export type Handler<Body = unknown> = (context: HandlerContext<Body>) => HandlerResult | Promise<HandlerResult>;
