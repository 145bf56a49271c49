import type { Command } from "commander";
import { UserError } from "../base/user-error";
import { shortCommit } from "../cluster/deployed/releases";
import { shortTime } from "../cluster/plain-text";
import type { RollbackPlan } from "../shipping/releases/rollback-plan";
import { type ClusterFlags, integerBetween, locate, withClusterOptions } from "./cluster-options";
import { confirm } from "./confirm";
import { print, printable, warn, withProgress } from "./output";
import { skipHealthCheckOption } from "./restart";

interface Flags extends ClusterFlags {
  readonly to?: number;
  readonly autoApprove?: boolean;
  readonly skipHealthCheck?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("rollback")
    .description("give functions the code of an earlier release, checked first")
    .argument("<functions...>", "they move together, or none does")
    .option("--to <release>", "a number from `history` (default: the last with other code)", integerBetween(1, 1e9))
    .option("--auto-approve", "do not ask")
    .addOption(skipHealthCheckOption());
  withClusterOptions(command).action(rollback);
}

function intentOf({ endsRollout, move }: RollbackPlan): string {
  const ending = endsRollout ? ["its rollout ends, and the old code gets all calls"] : [];
  if (!move) return ending[0] ?? "runs that code already";
  const { number, time, deployer, commit } = move.target;
  const origin = [shortTime(time), deployer, ...(commit ? [shortCommit(commit)] : [])].join(", ");
  return [...ending, `release ${move.current.number} → the code of release ${number} (${origin})`].join("; ");
}

function outcomeOf(given: string, { move }: RollbackPlan): string {
  if (!move) return `${given} serves its old code.`;
  if (!move.rollback) return `${given} serves the code that its stack declares.`;
  return `${given} serves the code of release ${move.target.number}. A deploy leaves it so, until its code or its own settings change.`;
}

async function rollback(given: string[], flags: Flags): Promise<void> {
  if (flags.to && given.length > 1)
    throw new UserError("Each function counts its own releases, so --to takes one function.");
  const [{ planRollback }, { rollBack }, { session, names }] = await Promise.all([
    import("../shipping/releases/rollback-plan.js"),
    import("../shipping/rollback.js"),
    locate(flags, given),
  ]);
  const plans = await Promise.all([...new Set(names)].map((name) => planRollback(session, name, flags.to)));
  const labelOf = ({ fn }: RollbackPlan): string => given[names.indexOf(fn.metadata.name)] ?? fn.metadata.name;
  for (const plan of plans) print(printable(`${labelOf(plan)}: ${intentOf(plan)}`));
  const acting = plans.filter(({ move, endsRollout }) => move ?? endsRollout);
  if (acting.length === 0) return;
  const question = `Roll back in namespace "${session.namespace}" of context "${session.cluster.context}"?`;
  if (!flags.autoApprove) await confirm(question, "Nothing was rolled back.", new AbortController().signal);
  await withProgress("Checking and moving", () => rollBack(session, acting, { ...flags, warn }));
  for (const plan of acting) print(printable(outcomeOf(labelOf(plan), plan)));
}
