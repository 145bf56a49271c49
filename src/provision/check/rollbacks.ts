/** What a rollback means for a deploy's checks. */
import { UserError } from "../../base/user-error";
import { rollbackOf, withCode } from "../../cluster/deployed/releases";
import { type CheckInput, type FunctionCheck, NOTE } from "../../contracts/step-inputs";
import type { LiveObjects } from "../../shipping/live-objects";
import { readRollbacks } from "../../shipping/releases/stack-rollbacks";

/** A saved plan can be hours old, and would undo what it has not seen. */
export async function refuseOutdatedPlan({ cluster }: LiveObjects, input: CheckInput): Promise<void> {
  const now = await readRollbacks(cluster, input.record);
  for (const item of Object.values(input.items)) {
    const key = item.kind === "Function" ? (item.releaseKey ?? "") : "";
    if (now[key]?.to === input.rollbacks[key]?.to) continue;
    throw new UserError(`${item.path}: \`rollback\` has moved it since this plan was made. Plan again.`);
  }
}

/** One that stays rolled back is checked with the code that it keeps, which its healthCheck may not fit. */
export async function asItWillRun(live: LiveObjects, item: FunctionCheck): Promise<FunctionCheck> {
  const fn = await live.find("Function", item);
  const rollback = fn && rollbackOf(fn);
  if (!rollback) return item;
  if (rollback.key === item.releaseKey)
    return { ...item, spec: withCode(item.spec, rollback.code), hasPrefix: false, healthCheck: undefined };
  console.log(`${NOTE}${item.path}: it has changed since release ${rollback.from}, so this deploy ends its rollback.`);
  return item;
}
