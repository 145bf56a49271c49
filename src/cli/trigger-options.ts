/** The arguments that `pause` and `resume` share. */
import { Option, type Command } from "commander";
import { TRIGGER_WORDS } from "../cluster/triggers";
import type { ClusterFlags } from "./cluster-options";

export interface TriggerFlags extends ClusterFlags {
  readonly kind?: string;
}

export function withTriggerArgument(command: Command): Command {
  const kind = new Option("--kind <kind>", "which trigger, when several kinds share the name");
  return command.argument("<trigger>", "a trigger's name").addOption(kind.choices(Object.values(TRIGGER_WORDS)));
}
