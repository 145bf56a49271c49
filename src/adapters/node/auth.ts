/** `request.auth`: the claims that a gate has verified. */
import type { IncomingMessage } from "node:http";
import type { AuthClaims } from "../../contracts/auth-claims";
import { CLAIMS_HEADER } from "../../contracts/front-door";

/** A web application with a `fetch` method gets the second kind. */
type AnyRequest = IncomingMessage | Request;

function headerOf({ headers }: AnyRequest): unknown {
  return typeof headers.get === "function" ? headers.get(CLAIMS_HEADER) : Reflect.get(headers, CLAIMS_HEADER);
}

function claimsIn(header: unknown): AuthClaims | undefined {
  // Node's decoder passes over what is no base64url.
  if (typeof header !== "string" || !/^[\w-]+=*$/.test(header)) return undefined;
  try {
    const claims: unknown = JSON.parse(Buffer.from(header, "base64url").toString());
    return typeof claims === "object" && claims && !Array.isArray(claims) ? (claims as AuthClaims) : undefined;
  } catch {
    return undefined;
  }
}

/** The header is decoded when `auth` is first read. Middleware such as express-jwt may set its own. */
export function withAuth<Given extends AnyRequest>(request: Given): Given {
  // Some middleware takes the mere property for its own work.
  if (!headerOf(request)) return request;
  const set = (value: unknown): void => void Object.defineProperty(request, "auth", { value, writable: true });
  const get = (): AuthClaims | undefined => {
    const claims = claimsIn(headerOf(request));
    set(claims);
    return claims;
  };
  return Object.defineProperty(request, "auth", { get, set, configurable: true });
}
