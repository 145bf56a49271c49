import { ClusterError } from "../cluster/api/errors";
import { TransientError } from "../cluster/api/retry";
import type { WhenUnable } from "../contracts/step-inputs";

/** Gives undefined if the deployer cannot do `work`, and need not. */
export type IfAble = <T>(whenUnable: WhenUnable, work: () => Promise<T>) => Promise<T | undefined>;

/** Whether the deployer could never do the work, as opposed to what it found, or to a connection that broke. */
function isInability(error: unknown, whenUnable: WhenUnable): error is ClusterError {
  if (!(error instanceof ClusterError) || whenUnable === "fail") return false;
  return whenUnable === "skip" || !(error instanceof TransientError || error.reason === "unreachable");
}

/** `say` is given the reason, where that is to be said. */
export function excusing(say: (reason: string) => void): IfAble {
  return async (whenUnable, work) => {
    try {
      return await work();
    } catch (error) {
      if (!isInability(error, whenUnable)) throw error;
      if (whenUnable === "say") say(error.message);
      return undefined;
    }
  };
}
