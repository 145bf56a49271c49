import { createHmac, hkdfSync } from "node:crypto";

/** The Secret, and its key, that holds the master from which Fission 1.23 and later derive signing keys. */
export const AUTH_SECRET = { name: "fission-internal-auth", key: "secret" } as const;

/** Through this variable each of Fission's services gets the master. It has none when internal authentication is off. */
export const AUTH_VARIABLE = "FISSION_INTERNAL_AUTH_SECRET";

export const TIMESTAMP_HEADER = "x-fission-auth-timestamp";
export const SIGNATURE_HEADER = "x-fission-auth-signature";

export type SignedService = "router-internal" | "storagesvc" | "executor" | "workflow" | "stateapi" | "statestore";

export interface SignedRequest {
  readonly method: string;
  /** The escaped path and query, exactly as sent. */
  readonly uri: string;
  /** Lower-case hex SHA-256 of the whole body. */
  readonly bodyHash: string;
}

export function signature(master: string, service: SignedService, request: SignedRequest, unixSeconds: number): string {
  const key = Buffer.from(hkdfSync("sha256", master, "", `fission-internal-v1:${service}`, 32));
  const minute = unixSeconds - (unixSeconds % 60);
  return createHmac("sha256", key)
    .update([request.method, request.uri, request.bodyHash, minute].join("\n"))
    .digest("hex");
}

/** Headers that sign one attempt. They expire within a minute, so sign each attempt afresh. */
export function signedHeaders(master: string, service: SignedService, request: SignedRequest): Record<string, string> {
  const now = Math.floor(Date.now() / 1000);
  return { [TIMESTAMP_HEADER]: String(now), [SIGNATURE_HEADER]: signature(master, service, request, now) };
}
