import type { Command } from "commander";
import { triggerKindOf } from "../fission/kinds";
import { openSession, withClusterOptions } from "./cluster-options";
import { print } from "./output";
import { type TriggerFlags, withTriggerArgument } from "./trigger-options";

export function register(program: Command): void {
  const command = program.command("pause").description("switch a trigger off until `resume` or the next deploy");
  withClusterOptions(withTriggerArgument(command)).action(pause);
}

async function pause(name: string, flags: TriggerFlags): Promise<void> {
  const { pauseTrigger } = await import("../cluster/deployed/pause.js");
  const { kind, changed } = await pauseTrigger(await openSession(flags), { name, kind: triggerKindOf(flags.kind) });
  print(
    changed ? `Paused ${kind} "${name}" until \`resume\` or the next deploy.` : `${kind} "${name}" is already paused.`,
  );
}
