import { type Command, Option } from "commander";
import { asMarkdown, asText, diffOf, type StackDiff } from "./diff-text";
import { EXIT } from "./exit-codes";
import { print, printJson } from "./output";
import { eachPlan, type PlanFlags, withPlanOptions } from "./planning";

interface Flags extends PlanFlags {
  readonly json?: boolean;
  readonly markdown?: boolean;
  readonly exitCode?: boolean;
}

export function register(program: Command): void {
  withPlanOptions(program.command("diff").description("say what a deploy of the app in this folder would do"))
    .option("--json", "print JSON")
    .addOption(new Option("--markdown", "print Markdown, for a pull request").conflicts("json"))
    .option(
      "--exit-code",
      `exit with ${EXIT.changes} for changes, or ${EXIT.losses} if callers lose a function or a route`,
    )
    .action(diff);
}

async function diff(stacks: string[], flags: Flags): Promise<void> {
  const diffs: StackDiff[] = [];
  await eachPlan(stacks, flags, async (run) => {
    const next = await diffOf(run);
    if (!flags.json) print((diffs.length > 0 ? "\n" : "") + (flags.markdown ? asMarkdown : asText)(next));
    diffs.push(next);
  });
  if (flags.json) printJson(diffs);
  if (!flags.exitCode) return;
  if (diffs.some(({ changes }) => changes.some(({ endsService }) => endsService))) process.exitCode = EXIT.losses;
  else if (diffs.some(({ hasChanges }) => hasChanges)) process.exitCode = EXIT.changes;
}
