import { listOf } from "../../base/name-list";
import { closure } from "../../contracts/config-graph";
import type { BlockJson } from "../../contracts/terraform-config";
import type { Additions } from "./additions";
import type { Member } from "./members";
import { Needs } from "./needs";

/** Has the error of each of `outcomes` say which functions lie before the Job and which after it. */
export function explainFailedJobs(add: Additions, members: readonly Member[], outcomes: readonly string[]): void {
  if (outcomes.length === 0) return;
  const needs = new Needs(add.config);
  const moves = members.filter(({ verification }) => verification);
  const functions = moves.filter(({ kind }) => kind === "Function");
  for (const outcome of outcomes) {
    const [earlier, later] = [closure([outcome], needs.of), closure([outcome], needs.usersOf)];
    // A private Environment has its function's path.
    const shared = moves.filter(({ naming }) => naming.isFixed);
    const groups: [string, readonly Member[], (address: string) => boolean][] = [
      ["These come before the Job, so any change of theirs is live", shared, (each) => earlier.has(each)],
      [
        "These functions do not wait for the Job, so any change of theirs is live",
        functions,
        (each) => !earlier.has(each) && !later.has(each),
      ],
      ["These functions wait for the Job, and have not moved", functions, (each) => later.has(each)],
    ];
    const sentences = groups.flatMap(([start, among, isIn]) => {
      const some = among.filter(({ resource }) => isIn(resource.address));
      return some.length > 0 ? `\n\n${start}: ${listOf(some.map(({ path }) => path))}.` : [];
    });
    const { precondition = [] } = (add.blockAt(outcome).lifecycle ?? {}) as { precondition?: BlockJson[] };
    for (const each of precondition) each.error_message = String(each.error_message) + add.resolve(sentences.join(""));
  }
}
