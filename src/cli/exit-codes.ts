import { ClusterError, type Reason } from "../cluster/api/errors";

/** Scripts depend on these. doc/command-line.md lists them. */
export const EXIT = { failed: 1, usage: 2, notFound: 3, unreachable: 4, denied: 5, changes: 6, losses: 7 } as const;

const BY_REASON: Record<Reason, number> = {
  "not-found": EXIT.notFound,
  unreachable: EXIT.unreachable,
  "no-fission": EXIT.unreachable,
  unauthorized: EXIT.denied,
  forbidden: EXIT.denied,
  conflict: EXIT.failed,
  invalid: EXIT.failed,
  refused: EXIT.failed,
};

export function exitCodeOf(error: unknown): number {
  return error instanceof ClusterError ? BY_REASON[error.reason] : EXIT.failed;
}
