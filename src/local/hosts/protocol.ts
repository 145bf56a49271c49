import type { ServicePorts } from "./cluster-dns";

/**
 * A host starts generic, in its pod's folder, and reads one Specialization as JSON from standard input. It loads
 * the function, listens on SOCKET and writes a byte to READY_DESCRIPTOR. If it cannot, it prints why and exits.
 */
export interface Specialization {
  /** The unpacked archive, or the archive itself if it is not a zip. */
  readonly filepath: string;
  readonly functionName: string;
  readonly envVersion: number;
  readonly variables: Readonly<Record<string, string>>;
  readonly services: ServicePorts;
  /** The paths of the pod's volumes, which lie under the host's folder. */
  readonly volumes?: readonly string[];
  /** A deploy is watching. A host may then fail as Fission's own runtime does, and write REFUSED in place of exiting. */
  readonly isTrial?: boolean;
  /** Where a debugger attaches to a Node host. */
  readonly inspectPort?: number;
}

export const SOCKET = "http.sock";
export const READY_DESCRIPTOR = 4;
export const REFUSED = "!";

/** Holds the ServicePorts, as JSON, for a process that reads no Specialization. */
export const SERVICES_VARIABLE = "LOCAL_SERVICES";
