import type { IncomingMessage, OutgoingHttpHeaders } from "node:http";
import type { Spec } from "../../../fission/kinds";

type Cors = NonNullable<Spec<"HTTPTrigger">["corsConfig"]>;

const UNIT_SECONDS: Readonly<Record<string, number>> = { ms: 0.001, s: 1, m: 60, h: 3600 };

export function isPreflight({ method, headers }: IncomingMessage): boolean {
  return method === "OPTIONS" && Boolean(headers.origin && headers["access-control-request-method"]);
}

function originHeaders({ allowOrigins = [], allowCredentials }: Cors, origin = ""): OutgoingHttpHeaders | undefined {
  const allowed = origin && ["*", origin].find((candidate) => allowOrigins.includes(candidate));
  if (!allowed) return undefined;
  return {
    "access-control-allow-origin": allowed,
    ...(allowCredentials && { "access-control-allow-credentials": "true" }),
  };
}

function listHeader(name: string, values: readonly string[] = []): OutgoingHttpHeaders {
  return values.length > 0 ? { [`access-control-${name}`]: values.join(", ") } : {};
}

/** The headers of a 204, or undefined if the origin gets a 403. */
export function preflightHeaders(
  cors: Cors,
  origin: string | undefined,
  methods: readonly string[],
): OutgoingHttpHeaders | undefined {
  const granted = originHeaders(cors, origin);
  const parts = [...(cors.maxAge ?? "").matchAll(/([\d.]+)(ms|s|m|h)/g)];
  const seconds = Math.floor(parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNIT_SECONDS[unit!]!, 0));
  return (
    granted && {
      ...granted,
      ...listHeader("allow-methods", cors.allowMethods?.length ? cors.allowMethods : methods),
      ...listHeader("allow-headers", cors.allowHeaders),
      ...(seconds > 0 && { "access-control-max-age": String(seconds) }),
    }
  );
}

/** A function's response headers, with the trigger's policy applied. */
export function applyCors(cors: Cors, origin: string | undefined, headers: OutgoingHttpHeaders): OutgoingHttpHeaders {
  if (!cors.allowOrigins?.length) {
    return Object.fromEntries(Object.entries(headers).filter(([name]) => !name.startsWith("access-control-")));
  }
  const granted = originHeaders(cors, origin);
  return { ...headers, ...granted, ...(granted && listHeader("expose-headers", cors.exposeHeaders)) };
}
