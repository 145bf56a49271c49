import type { Log } from "../base/log";
import type { Cluster } from "../cluster/api/client";
import { DEFAULTS } from "../fission/defaults";
import type { Release } from "../fission/releases";
import type { Certificates } from "./control-plane/certificates";
import type { Store } from "./control-plane/store";
import type { ClusterFolder } from "./folder";

/** The namespace of Fission's own components. */
export const FISSION_NAMESPACE = DEFAULTS.fissionNamespace;

/** What every stand-in works with. */
export interface Context {
  readonly api: Cluster;
  readonly store: Store;
  readonly folder: ClusterFolder;
  readonly certificates: Certificates;
  /** The Fission release to imitate. */
  readonly release: Release;
  /** What the pod of every function and Job has. */
  readonly podVariables: Readonly<Record<string, string>>;
  readonly log: Log;
  /** Aborted when the cluster begins to stop. */
  readonly stopping: AbortSignal;
  /** Adds a step to the cluster's stop. Later steps run first. */
  readonly onStop: (step: () => unknown) => void;
}
