import type { Command } from "commander";
import { withClusterOptions } from "./cluster-options";
import { print, warn } from "./output";
import { locateTrigger, type TriggerFlags, withTriggerArgument } from "./trigger-options";

export function register(program: Command): void {
  const command = program.command("pause").description("switch a trigger off until `resume` or the next deploy");
  withClusterOptions(withTriggerArgument(command)).action(pause);
}

async function pause(name: string, flags: TriggerFlags): Promise<void> {
  const { pauseTrigger } = await import("../cluster/deployed/pause.js");
  const { kind, changed, caller } = await pauseTrigger(...(await locateTrigger(name, flags)));
  if (caller) warn(`This is a private route, so the calls that ${caller} makes through it now get 404.`);
  print(
    changed ? `Paused ${kind} "${name}" until \`resume\` or the next deploy.` : `${kind} "${name}" is already paused.`,
  );
}
