import type { Cluster } from "./api/client";

/** A namespace of a cluster, and where that cluster's Fission is. */
export interface Session {
  readonly cluster: Cluster;
  readonly namespace: string;
  /** The namespace of Fission's own pods. */
  readonly fissionNamespace: string;
  /** The router's public address, used to show each route's URL. */
  readonly routerUrl?: string;
}
