import type { Auth } from "./auth";
import type { TriggerProps } from "./interfaces/common";
import type { WarningId } from "./interfaces/settings";
/** An HTTP method that a route can claim. */
export type HttpMethod = "GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE" | "CONNECT" | "OPTIONS" | "TRACE";

/** The Kubernetes Ingress that Fission creates for a route, in the router's namespace. */
export interface IngressOptions {
  /**
   * The host that the Ingress serves.
   * @default - the route's `host`, else every host
   */
  readonly host?: string;
  /**
   * The Ingress's path, in its controller's syntax.
   * @default - the route's path or prefix, up to its first variable
   */
  readonly path?: string;
  /**
   * The name of the Secret, in the router's namespace, with the host's certificate.
   * @default - plain HTTP
   */
  readonly tlsSecret?: string;
  /**
   * The Ingress's annotations.
   * @default {}
   */
  readonly annotations?: Readonly<Record<string, string>>;
}

/** The Gateway API HTTPRoute that Fission creates for a route. TLS is set on the Gateway. */
export interface GatewayOptions {
  /** The Gateway's name. */
  readonly name: string;
  /**
   * The Gateway's namespace.
   * @default - the router's
   */
  readonly namespace?: string;
  /**
   * The Gateway's listener.
   * @default - all of them
   */
  readonly sectionName?: string;
  /**
   * The Gateway's port.
   * @default - all of them
   */
  readonly port?: number;
  /**
   * The hosts that the HTTPRoute serves.
   * @default - the route's `host`, else the Gateway's
   */
  readonly hostnames?: readonly string[];
  /**
   * The HTTPRoute's annotations.
   * @default {}
   */
  readonly annotations?: Readonly<Record<string, string>>;
}

/** Which other sites' pages may call a route. The router answers their preflights. */
export interface CorsOptions {
  /** Origins such as `"https://app.example.com"`, or `"*"`. */
  readonly allowOrigins: readonly string[];
  /**
   * The methods that a preflight allows.
   * @default - the route's
   */
  readonly allowMethods?: readonly HttpMethod[];
  /**
   * The request headers that a preflight allows.
   * @default []
   */
  readonly allowHeaders?: readonly string[];
  /**
   * The response headers that a page may read.
   * @default []
   */
  readonly exposeHeaders?: readonly string[];
  /**
   * Whether a page may send cookies. Not with the origin `"*"`.
   * @default false
   */
  readonly allowCredentials?: boolean;
  /**
   * How long a browser may remember a preflight.
   * @default - the browser's own time
   */
  readonly maxAgeSeconds?: number;
}

/** How often one caller may call a route. A caller is a token's subject, a key, or on an open route an address. */
export interface RateLimitOptions {
  /** The most calls that pass in any 60 seconds. Each pod of the gate counts by itself. */
  readonly perMinute: number;
  /**
   * How many proxies before Fission's router add to `X-Forwarded-For`. The address that called the first is the caller's.
   * @default - 1 with `ingress` or `gateway`, else 0
   */
  readonly trustedProxies?: number;
}

/** Which requests a route claims, and how it is reached. */
export interface RouteOptions extends TriggerProps {
  /**
   * The exact path, with variables as `{id}` or `{id:[0-9]+}`. The function gets each in an `X-Fission-Params-*` header,
   * and a Node handler in `request.params`.
   * @default - none, so set `prefix`
   */
  readonly path?: string;
  /**
   * A path and everything below it. `"/"` takes what no other route of the app does.
   * @default - none, so set `path`
   */
  readonly prefix?: string;
  /**
   * Show the function the whole path, instead of what follows `prefix`.
   * @default false
   */
  readonly keepPrefix?: boolean;
  /**
   * Answer 202 at once, and call the function in the background. Needs Fission 1.28.
   * @default false
   */
  readonly async?: boolean;
  /**
   * The methods that the route claims. GET does not imply HEAD.
   * @default ["GET"]
   */
  readonly methods?: readonly HttpMethod[];
  /**
   * The Host header that a request must have.
   * @default - `configure`'s, else any
   */
  readonly host?: string;
  /**
   * Have Fission create an Ingress for the route.
   * @default false
   */
  readonly ingress?: boolean | IngressOptions;
  /**
   * Have Fission attach the route to a Gateway. Needs Fission 1.26.
   * @default - none
   */
  readonly gateway?: GatewayOptions;
  /**
   * Let other sites' pages call the route. Needs Fission 1.24.
   * @default - the router adds no CORS headers
   */
  readonly cors?: CorsOptions;
  /**
   * Who may call the route. Needs Fission 1.23.
   * @default - anyone
   */
  readonly auth?: Auth;
  /**
   * Answer 429 to a caller who calls too often. Needs Fission 1.23.
   * @default - no limit
   */
  readonly rateLimit?: RateLimitOptions;
  /**
   * Warnings about this route that are not given.
   * @default []
   */
  readonly silenceWarnings?: readonly WarningId[];
}
