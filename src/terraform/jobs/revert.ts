/** Stops the plan of a deploy that would run a Job's earlier code again. src/job/history.ts keeps the evidence. */
import type { JobRecord } from "../../job/record";
import { type Condition, verbatim } from "../block";
import { concat, type Expression, hcl, type Text, unmarked } from "../expression";

export interface RevertGuardOptions {
  /** The Job's construct path. */
  readonly path: string;
  readonly runId: number;
  /** Any of these tells the code. */
  readonly codeKeys: readonly Text[];
  /** A key of the record, as it was when the plan was made. */
  readonly recorded: (key: keyof JobRecord, fallback: string) => Expression;
}

export function revertGuard({ path, runId, codeKeys, recorded }: RevertGuardOptions): Condition {
  const isIn = (key: keyof JobRecord): Expression =>
    hcl`length(setintersection(split(" ", ${recorded(key, "")}), ${codeKeys})) > 0`;
  const highest = hcl`tonumber(${recorded("highestRunId", "0")})`;
  const isReplaced = hcl`${isIn("replacedCode")} && !(${isIn("succeededCode")})`;
  return {
    condition: unmarked(hcl`!(${isReplaced}) || tonumber(${runId}) == 0 || tonumber(${runId}) > ${highest}`),
    error_message: concat(
      `${path}: this code ran before, and other code has run since. The Job was not run.\n`,
      verbatim(
        concat(
          "To run it again, raise runId to ",
          unmarked(hcl`${highest} + 1`),
          " or more.\nTo go on without it, set rerunOnCodeChange to false, with the runId and payload of the last run.",
        ),
      ),
    ),
  };
}
