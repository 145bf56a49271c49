import type { Command } from "commander";
import { UserError } from "../base/user-error";
import type { Message } from "../deploy/messages";
import type { StackRun } from "../deploy/stack-run";
import { confirm } from "./confirm";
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

/** A red deploy leaves the old code everywhere, or says where it has not. */
function withMoves(error: unknown, changed: ReadonlySet<string>, written: ReadonlySet<string>): unknown {
  const moved = [...changed].filter((subject) => written.has(subject));
  if (!(error instanceof UserError) || moved.length === 0 || /(have|has) (not )?moved/.test(error.message))
    return error;
  const waiting = [...changed].filter((subject) => !written.has(subject));
  const rest = waiting.length > 0 ? ` These have not: ${waiting.join(", ")}.` : "";
  return new UserError(`${error.message}\nThese functions have moved: ${moved.join(", ")}.${rest}`);
}

async function deploy(run: StackRun, { autoApprove }: Flags, signal: AbortSignal): Promise<void> {
  const { name, description } = run.stack;
  const { Progress } = await import("../deploy/progress.js");
  const progress = new Progress(description, new LiveLines());
  const diff = diffOf(run);
  const shown = diff.then((found) => print(asText(found)));
  if (!autoApprove && run.hasChanges)
    await shown.then(() => confirm(`Deploy ${name}?`, `Stack ${name} was not deployed.`, signal));
  // With nobody to ask, the apply starts while the plan is still being read.
  const onMessage = (message: Message): void =>
    void shown.then(
      () => progress.take(message),
      () => {},
    );
  const applied = run.apply(onMessage);
  await Promise.allSettled([shown, applied]);
  const outputs = await applied.catch(async (error: unknown) => {
    const { changes = [] } = (await diff.catch(() => undefined)) ?? {};
    const changed = changes.filter(({ kind, action }) => kind === "function" && action !== "remove");
    throw withMoves(error, new Set(changed.map(({ subject }) => subject)), progress.written);
  });
  await shown;

  const { Owners } = await import("../deploy/owners.js");
  const { shownUrl } = await import("../cluster/deployed/triggers.js");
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
