import { ignoring } from "../api/errors";
import { fixFor } from "../components/features";
import type { Session } from "../session";

export interface CanarySummary {
  readonly name: string;
  readonly route: string;
  readonly oldFunction: string;
  readonly newFunction: string;
  /** Fission's `pending`, `succeeded`, `failed` or `aborted`, or `not served`. */
  readonly state: string;
  /** Why nothing steers it. */
  readonly problem?: string;
}

export async function readCanaries(session: Session): Promise<CanarySummary[]> {
  const { cluster, namespace } = session;
  const all = (await cluster.list("CanaryConfig", { namespace }).catch(ignoring("forbidden", "no-fission"))) ?? [];
  const problem = all.length > 0 ? await fixFor(session, "canary").catch(ignoring("forbidden")) : undefined;
  return all.map(({ metadata: { name }, spec, status }) => ({
    ...{ name, route: spec.trigger, oldFunction: spec.oldfunction, newFunction: spec.newfunction, problem },
    state: problem ? "not served" : status?.status || "pending",
  }));
}
