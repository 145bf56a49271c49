import { UserError } from "../../base/user-error";

export type Reason =
  "unreachable" | "unauthorized" | "forbidden" | "not-found" | "no-fission" | "conflict" | "invalid" | "refused";

/** A failure to read or write a cluster, in one line. */
export class ClusterError extends UserError {
  constructor(
    readonly reason: Reason,
    message: string,
  ) {
    super(message.replace(/\s*\n\s*/g, " ").trim());
  }
}

export function hasReason(error: unknown, ...reasons: Reason[]): error is ClusterError {
  return error instanceof ClusterError && reasons.includes(error.reason);
}

/** A `catch` handler that turns the given failures into `undefined`. */
export function ignoring(...reasons: Reason[]): (error: unknown) => undefined {
  return (error) => {
    if (hasReason(error, ...reasons)) return undefined;
    throw error;
  };
}
