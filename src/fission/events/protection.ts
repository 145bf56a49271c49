/** What a route that leads to a gate says of itself, for the tools. It is stored, so fields are only added. */
import { PROTECTION_ANNOTATION } from "../labels";

export interface Protection {
  /** The name of its inner route, which leads from the gate to the function. */
  readonly inner: string;
  readonly auth?:
    | {
        readonly type: "jwt";
        readonly issuer?: string;
        readonly audience?: string;
        readonly scopes?: readonly string[];
      }
    | { readonly type: "apiKey"; readonly secret?: string; readonly header?: string };
  readonly rateLimit?: { readonly perMinute?: number };
}

export function protectionOf(metadata?: {
  readonly annotations?: Record<string, string> | null;
}): Protection | undefined {
  const text = metadata?.annotations?.[PROTECTION_ANNOTATION];
  return text ? (JSON.parse(text) as Protection) : undefined;
}

export function authInWords(auth: Protection["auth"]): string | undefined {
  if (!auth) return undefined;
  if (auth.type === "apiKey") return `key${auth.secret ? ` of ${auth.secret}` : ""} in ${auth.header ?? "a header"}`;
  const { issuer, audience, scopes } = auth;
  const parts = [issuer && `of ${issuer}`, audience && `for ${audience}`, scopes?.length && `with ${scopes.join(" ")}`];
  return ["JWT", ...parts].filter(Boolean).join(" ");
}

export function limitInWords(limit: Protection["rateLimit"]): string | undefined {
  return limit && (limit.perMinute === undefined ? "a limit" : `${limit.perMinute} a minute`);
}

/** As in `JWT of https://id.example.com for shop, 60 a minute`. Undefined for an open route. */
export function protectionInWords({ auth, rateLimit }: Partial<Protection> = {}): string | undefined {
  return [authInWords(auth), limitInWords(rateLimit)].filter(Boolean).join(", ") || undefined;
}
