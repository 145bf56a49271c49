import type { Command } from "commander";
import { withClusterOptions } from "./cluster-options";
import { print } from "./output";
import { locateTrigger, type TriggerFlags, withTriggerArgument } from "./trigger-options";

export function register(program: Command): void {
  const command = withTriggerArgument(program.command("resume"))
    .description("switch a paused trigger back on")
    .option("--discard", "delete the paused trigger for good instead")
    .option("--force", "resume it even if its stack no longer has it");
  withClusterOptions(command).action(resume);
}

async function resume(name: string, flags: TriggerFlags & { discard?: boolean; force?: boolean }): Promise<void> {
  const { discardPausedTrigger, resumeTrigger } = await import("../cluster/deployed/pause.js");
  const act = flags.discard ? discardPausedTrigger : resumeTrigger;
  const { kind, changed } = await act(...(await locateTrigger(name, flags)), flags);
  const done = flags.discard ? "Discarded the paused copy of" : "Resumed";
  print(changed ? `${done} ${kind} "${name}".` : `${kind} "${name}" is already active.`);
}
