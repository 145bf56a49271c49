import { AUTH_SECRET, signedHeaders, type SignedRequest, type SignedService } from "../fission/signing";
import type { Cluster } from "./client";
import { ClusterError, hasReason } from "./errors";

export interface Signer {
  /** None where there is no master to sign with. */
  headers(request: SignedRequest): Record<string, string>;
  /** The error for a 401 from the service. */
  rejection(): ClusterError;
}

/**
 * Signs with the master Secret of the first namespace that has a readable one. Without one it signs
 * nothing, since Fission before 1.23, or with internal authentication off, asks for no signature.
 */
export async function loadSigner(cluster: Cluster, service: SignedService, namespaces: string[]): Promise<Signer> {
  let denial: ClusterError | undefined;
  let master: string | undefined;
  for (const namespace of new Set(namespaces)) {
    try {
      const encoded = (await cluster.get("Secret", { namespace, name: AUTH_SECRET.name }))?.data?.[AUTH_SECRET.key];
      master = encoded && Buffer.from(encoded, "base64").toString();
      if (master) break;
    } catch (error) {
      if (!hasReason(error, "forbidden")) throw error;
      denial ??= error;
    }
  }
  return {
    headers: (request) => (master ? signedHeaders(master, service, request) : {}),
    rejection() {
      if (!master && denial) return denial;
      const cause = master
        ? "rejected the signature. Check that this computer's clock is right to within a minute"
        : `needs a signature, and namespace "${namespaces[0]}" has no Secret "${AUTH_SECRET.name}". Check --fission-namespace`;
      return new ClusterError("unauthorized", `Fission's ${service} ${cause}.`);
    },
  };
}
