/** The arguments that `pause` and `resume` share. */
import { Option, type Command } from "commander";
import type { TriggerRef } from "../cluster/deployed/pause";
import type { Session } from "../cluster/session";
import { KINDS, TRIGGER_KINDS, triggerKindOf } from "../fission/kinds";
import { type ClusterFlags, locate } from "./cluster-options";

export interface TriggerFlags extends ClusterFlags {
  readonly kind?: string;
}

export function withTriggerArgument(command: Command): Command {
  const kind = new Option("--kind <kind>", "which trigger, when several kinds share the name");
  const words = TRIGGER_KINDS.map((each) => KINDS[each].word);
  return command.argument("<trigger>", "a trigger's name").addOption(kind.choices(words));
}

export async function locateTrigger(given: string, flags: TriggerFlags): Promise<[Session, TriggerRef]> {
  const kind = triggerKindOf(flags.kind);
  const { session, names } = await locate(flags, [given], kind ? [kind] : TRIGGER_KINDS);
  return [session, { name: names[0]!, kind }];
}
