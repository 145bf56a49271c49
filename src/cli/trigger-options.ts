/** The arguments that `pause` and `resume` share. */
import { Option, type Command } from "commander";
import { KINDS, TRIGGER_KINDS } from "../fission/kinds";
import type { ClusterFlags } from "./cluster-options";

export interface TriggerFlags extends ClusterFlags {
  readonly kind?: string;
}

export function withTriggerArgument(command: Command): Command {
  const kind = new Option("--kind <kind>", "which trigger, when several kinds share the name");
  const words = TRIGGER_KINDS.map((each) => KINDS[each].word);
  return command.argument("<trigger>", "a trigger's name").addOption(kind.choices(words));
}
