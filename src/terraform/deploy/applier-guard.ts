import { concat, hcl, raw } from "../expression";
import type { Target } from "../target";
import type { Additions } from "./additions";
import type { Member } from "./members";
import { nameFor } from "./references";

/** Without `previousApplier`, Terraform would write each object with the new applier and delete it with the old. */
export function addApplierGuard(target: Target, add: Additions, members: readonly Member[]): void {
  const appliers = [...new Set(members.map((member) => member.target.options.applier))].sort();
  const isSwitching = members.some((member) => member.target.options.previousApplier);
  const [input, before] = [appliers.join(), raw("self.input")];
  const error_message = concat(
    `Stack ${target.stack.node.id} was deployed with the applier "`,
    before,
    `", and a deploy with "${input}" would delete its objects. Nothing was written. Add previousApplier: "`,
    before,
    '" to configure for one deploy.',
  );
  const guard = {
    ignore_changes: ["input"],
    postcondition: [{ condition: hcl`${before} == ${input}`, error_message }],
  };
  const isMixed = appliers.length > 1;
  const lifecycle = isSwitching || isMixed ? undefined : guard;
  add.resource("terraform_data", nameFor(target, "applier"), { input, triggers_replace: isMixed, lifecycle });
}
