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
