/** A route's `auth` and `rateLimit`: checked, and in the words of the gate and of the tools. */
import type { Construct } from "constructs";
import { isSafeKeySource, type LimitRule } from "../../src/contracts/front-door";
import type { Protection } from "../../src/fission/events/protection";
import { hcl, isDynamic, isToken, type Text } from "../../src/terraform/expression";
import { type ApiKeyOptions, Auth, type JwtOptions } from "../auth";
import { check, type Shape, strict } from "../checks/check";
import { fail } from "../checks/errors";
import * as is from "../checks/schemas";
import type { CorsOptions, RateLimitOptions, RouteOptions } from "../http-options";
import { needChartFeature } from "../installing/needs";
import type { ConfigSource } from "../interfaces/resources";
import { requireFeature } from "../scopes/settings";
import { nameOf } from "../workloads/secret-variables";

type Rules = Pick<RouteOptions, "auth" | "rateLimit">;

export const DEFAULT_KEY_HEADER = "X-Api-Key";

/** The router or the gate writes these, or drops them. */
const TAKEN_HEADERS =
  /^(x-fission-.*|x-forwarded-.*|x-auth-claims|forwarded|host|connection|upgrade|te|content-.*|transfer-encoding|cdn-loop)$/i;

export const rulesShape: Shape<Rules> = {
  auth: is.must("Auth.jwt() or Auth.apiKey()", (value) => value instanceof Auth).optional(),
  rateLimit: strict<RateLimitOptions>({
    perMinute: is.integer(1),
    trustedProxies: is.integer(0, 10).optional(),
  }).optional(),
};

const SCHEMAS = {
  jwt: strict<JwtOptions>({
    issuer: is.text,
    audience: is.text,
    jwksUrl: is.httpUrl.optional(),
    scopes: is
      .listOf(is.textThat("one scope, with no space or quote", (scope) => /^[!#-[\]-~]+$/.test(scope)))
      .optional(),
  }),
  apiKey: strict<ApiKeyOptions>({
    secret: is.must(
      "a Secret's name or its resource",
      (value) => is.hostName.safeParse(nameOf(value as ConfigSource)).success,
    ),
    header: is
      .textThat(
        "a header's name that the router leaves alone",
        (name) => is.isHeaderName(name) && !TAKEN_HEADERS.test(name),
      )
      .optional(),
  }),
};

export function isGuarded({ auth, rateLimit }: Rules): boolean {
  return Boolean(auth ?? rateLimit);
}

function checkKeySource(route: Construct, { issuer, jwksUrl }: JwtOptions): void {
  const [prop, url] = jwksUrl ? ["jwksUrl", jwksUrl] : ["issuer", issuer];
  if (isToken(url)) return;
  if (!is.httpUrl.safeParse(url).success)
    fail(route, `auth.issuer "${url}" is no URL, so its keys cannot be found. Start it with https://, or set jwksUrl.`);
  if (!isSafeKeySource(url))
    fail(
      route,
      `auth.${prop} "${url}" is plain HTTP, so anyone on the way could swap the keys. Use https, or for a Service a jwksUrl whose host ends in .svc.`,
    );
}

export function checkRules(route: Construct, rules: RouteOptions): void {
  if (!isGuarded(rules)) return;
  const { rule } = rules.auth ?? {};
  // Before that, every function is public under its name.
  requireFeature(route, "internalRouter", rule ? "auth" : "rateLimit");
  if (rule) check(route, SCHEMAS[rule.type], rule.options, "auth");
  if (rule?.type === "jwt") checkKeySource(route, rule.options);
  const { rateLimit, ingress, gateway } = rules;
  if (!rule && !ingress && !gateway && rateLimit?.trustedProxies === undefined)
    needChartFeature(route, "callerAddress");
}

export function limitOf({ rateLimit, ingress, gateway }: RouteOptions): LimitRule | undefined {
  return (
    rateLimit && {
      perMinute: rateLimit.perMinute,
      trustedProxies: rateLimit.trustedProxies ?? (ingress || gateway ? 1 : 0),
    }
  );
}

/** A page has to be allowed to send its credential, and to read why it was refused. */
export function corsOf({ cors, auth, rateLimit }: RouteOptions): CorsOptions | undefined {
  if (!cors || !isGuarded({ auth, rateLimit })) return cors;
  const credential =
    auth && (auth.rule.type === "jwt" ? "Authorization" : (auth.rule.options.header ?? DEFAULT_KEY_HEADER));
  const plus = (given: readonly string[] = [], ...more: (string | undefined)[]): string[] => [
    ...new Set([...given, ...more.flatMap((name) => name ?? [])]),
  ];
  return {
    ...cors,
    allowHeaders: plus(cors.allowHeaders, credential),
    exposeHeaders: plus(cors.exposeHeaders, auth && "WWW-Authenticate", rateLimit && "Retry-After"),
  };
}

/** It may hold tokens. */
export function protectionFor({ auth, rateLimit }: Rules): Omit<Protection, "inner"> {
  const limit = rateLimit && { perMinute: rateLimit.perMinute };
  if (!auth) return { rateLimit: limit };
  const { type, options } = auth.rule;
  const described =
    type === "jwt"
      ? { type, issuer: options.issuer, audience: options.audience, scopes: options.scopes }
      : { type, secret: nameOf(options.secret), header: options.header ?? DEFAULT_KEY_HEADER };
  return { auth: described, rateLimit: limit };
}

export const jsonOf = (value: object): Text => (isDynamic(value) ? hcl`jsonencode(${value})` : JSON.stringify(value));

/** Less each value that only Terraform will know. */
export function knownOf({ inner, auth, rateLimit }: Protection): Protection {
  const part = <T extends object>(fields?: T): T | undefined =>
    fields && (Object.fromEntries(Object.entries(fields).filter(([, value]) => !isDynamic(value))) as T);
  return { inner, auth: part(auth), rateLimit: part(rateLimit) };
}
