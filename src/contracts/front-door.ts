/** What a gate, which checks the calls of protected routes, shares with handlers and with the local cluster. */
import type { Route } from "../fission/events/routes";

/** The verified claims, as JSON in base64url. */
export const CLAIMS_HEADER = "x-auth-claims";

/**
 * Only the local cluster's pods have this variable: a public key, as a JWK. Where it is set, a gate also takes the
 * tokens of `TEST_ISSUER` that this key verifies, whatever their audience.
 */
export const TEST_KEY_VARIABLE = "CDKTF_FISSION_TEST_KEY";
export const TEST_ISSUER = "urn:cdktf-fission:local";
export const TEST_ALGORITHM = "ES256";

/** Holds a gate's `GateTable`, as JSON. */
export const TABLE_VARIABLE = "GATE_TABLE";

/** Each Secret of keys is mounted in a folder under this one, which has the Secret's index for its name. */
export const KEYS_FOLDER = "/etc/gate-keys";

/** What a deploy's check asks a gate's pod for. */
export const HEALTH_PATH = "/gate-health";

export interface TokenRule {
  readonly type: "jwt";
  readonly issuer: string;
  readonly audience: string;
  readonly jwksUrl?: string | null;
  readonly scopes: readonly string[];
}

export interface KeyRule {
  readonly type: "apiKey";
  readonly secret: string;
  readonly folder: string;
  readonly header: string;
}

export interface LimitRule {
  readonly perMinute: number;
  readonly trustedProxies: number;
}

/** The secret by which only a gate reaches an inner route: its host, or how its path starts. */
export interface Hiding {
  readonly host?: string | null;
  readonly prefix?: string | null;
}

/** Terraform writes null for what is absent. */
export interface GateRoute extends Route {
  /** Absent for a route that is not this gate's. */
  readonly inner?: Hiding | null;
  /** For one that cuts off its prefix: the indexes of its function's guarded routes that keep theirs. */
  readonly aliases?: readonly number[] | null;
  readonly auth?: TokenRule | KeyRule | null;
  readonly rateLimit?: LimitRule | null;
}

export interface GateTable {
  /** The host name of the router's Service. */
  readonly router: string;
  readonly routes: readonly GateRoute[];
  /** For a gate with no host. The inner route of each private one is that over again, behind this. */
  readonly private?: Hiding | null;
}

/** Those that only the cluster or its own network resolves. */
const INTERNAL_HOST =
  /^(localhost|[^.:]+|\[::1\]|.*\.(svc|local|internal)|(127|10|192\.168|172\.(1[6-9]|2\d|3[01]))(\.\d+){2,3})$/;

/** Whether nobody outside could swap the keys on their way from `url`. */
export function isSafeKeySource(url: string): boolean {
  const { protocol, hostname = "" } = URL.parse(url) ?? {};
  return protocol === "https:" || (protocol === "http:" && INTERNAL_HOST.test(hostname));
}
