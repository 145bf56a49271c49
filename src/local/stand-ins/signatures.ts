import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import {
  AUTH_SECRET,
  signature,
  SIGNATURE_HEADER,
  TIMESTAMP_HEADER,
  type SignedService,
} from "../../fission/components/signing";
import { FISSION_NAMESPACE, type Context } from "../context";
import { dataOf } from "../node/variables";

const SKEW_SECONDS = 60;

/** The current master first, then the one being rotated out. */
export function mastersOf({ store }: Context): string[] {
  const data = dataOf(store, "Secret", { namespace: FISSION_NAMESPACE, name: AUTH_SECRET.name });
  return [AUTH_SECRET.key, "oldSecret"].flatMap((key) => data?.get(key)?.toString() ?? []);
}

/**
 * Tells by the body's hash whether `service` accepts the request. Fission judges its time on arrival, so call this
 * before the body is read. Before 1.23 it asks for no signature.
 */
export function verifierOf(
  context: Context,
  service: SignedService,
  request: IncomingMessage,
): (bodyHash: string) => boolean {
  if (!context.release.has("internalRouter")) return () => true;
  const seconds = Number(request.headers[TIMESTAMP_HEADER]);
  if (!(Math.abs(Date.now() / 1000 - seconds) <= SKEW_SECONDS)) return () => false;
  const given = Buffer.from(String(request.headers[SIGNATURE_HEADER]));
  return (bodyHash) =>
    mastersOf(context).some((master) => {
      const signed = { method: request.method!, uri: request.url!, bodyHash };
      const expected = Buffer.from(signature(master, service, signed, seconds));
      return given.length === expected.length && timingSafeEqual(given, expected);
    });
}
