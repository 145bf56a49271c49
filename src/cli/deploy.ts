import { createInterface } from "node:readline/promises";
import type { Command } from "commander";
import type { Message } from "../deploy/messages";
import type { StackRun } from "../deploy/stack-run";
import { UserError } from "../user-error";
import { asText, diffOf } from "./diff-text";
import { LiveLines } from "./live-lines";
import { formatTable, print, printable } from "./output";
import { eachPlan, type PlanFlags, withPlanOptions } from "./planning";

interface Flags extends PlanFlags {
  readonly autoApprove?: boolean;
}

export function register(program: Command): void {
  withPlanOptions(program.command("deploy").description("show the diff of the app in this folder, ask, and apply it"))
    .option("--auto-approve", "do not ask")
    .action((stacks: string[], flags: Flags) => eachPlan(stacks, flags, (run, signal) => deploy(run, flags, signal)));
}

async function confirm(stack: string, signal: AbortSignal): Promise<void> {
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const ended = new Promise<string>((resolve) => prompt.once("close", () => resolve("")));
  const answer = await Promise.race([
    prompt.question(`Deploy ${printable(stack)}? [y/N] `, { signal }).catch(() => ""),
    ended,
  ]);
  prompt.close();
  signal.throwIfAborted();
  if (/^y(es)?$/i.test(answer.trim())) return;
  throw new UserError(
    `Stack ${stack} was not deployed.${process.stdin.isTTY ? "" : " In a script, pass --auto-approve."}`,
  );
}

async function deploy(run: StackRun, { autoApprove }: Flags, signal: AbortSignal): Promise<void> {
  const { name, description } = run.stack;
  const { Progress } = await import("../deploy/progress.js");
  const progress = new Progress(description, new LiveLines());
  const shown = diffOf(run).then((diff) => print(asText(diff)));
  if (!autoApprove && run.hasChanges) await shown.then(() => confirm(name, signal));
  // With nobody to ask, the apply starts while the plan is still being read.
  const onMessage = (message: Message): void =>
    void shown.then(
      () => progress.take(message),
      () => {},
    );
  const applied = run.apply(onMessage);
  await Promise.allSettled([shown, applied]);
  const outputs = await applied;
  await shown;

  const { Owners } = await import("../deploy/owners.js");
  const { shownUrl } = await import("../cluster/triggers.js");
  const owners = new Owners(description);
  const enabled = new Set(
    description.objects.filter((object) => object.enabled !== false).map(({ address }) => address),
  );
  const routes = description.routes.flatMap(({ address, methods = [], url, isPrefix, functions }) =>
    url && enabled.has(address)
      ? [[methods.join(","), shownUrl({ url, isPrefix }), functions.map((path) => owners.label(path)).join(", ")]]
      : [],
  );
  if (routes.length > 0) print(`\n${formatTable(routes)}`);
  for (const [output, value] of Object.entries(outputs)) print(printable(`${output} = ${value}`));
}
