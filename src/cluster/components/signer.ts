import {
  AUTH_SECRET,
  AUTH_VARIABLE,
  signedHeaders,
  type SignedRequest,
  type SignedService,
} from "../../fission/components/signing";
import type { Cluster } from "../api/client";
import { ClusterError, hasReason } from "../api/errors";
import type { Pod } from "../api/objects";

export interface Signer {
  /** None where there is no master to sign with. */
  headers(request: SignedRequest): Record<string, string>;
  /** The error for a 401 from the service. */
  rejection(): ClusterError;
}

export interface SecretKey {
  readonly name: string;
  readonly key: string;
}

/** Where one of Fission's pods gets its master; undefined if it has none. */
export function authSecretOf(spec: Pod["spec"]): SecretKey | undefined {
  const variables = spec?.containers.flatMap((container) => container.env ?? []);
  const variable = variables?.find(({ name }) => name === AUTH_VARIABLE);
  const reference = variable?.valueFrom?.secretKeyRef;
  return reference?.name ? { name: reference.name, key: reference.key } : variable && AUTH_SECRET;
}

/**
 * Signs with the master Secret of the first namespace that has a readable one. Without one it signs
 * nothing, since Fission before 1.23, or with internal authentication off, asks for no signature.
 * The Secret is the one that the service's `pod` reads, or else the chart's default.
 */
export async function loadSigner(
  cluster: Cluster,
  service: SignedService,
  namespaces: string[],
  pod?: Pod,
): Promise<Signer> {
  const { name, key } = authSecretOf(pod?.spec) ?? AUTH_SECRET;
  let denial: ClusterError | undefined;
  let master: string | undefined;
  for (const namespace of new Set(namespaces)) {
    try {
      const encoded = (await cluster.get("Secret", { namespace, name }))?.data?.[key];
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
        : `needs a signature, and namespace "${namespaces[0]}" has no Secret "${name}". Check --fission-namespace`;
      return new ClusterError("unauthorized", `Fission's ${service} ${cause}.`);
    },
  };
}
