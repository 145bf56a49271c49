/**
 * The local backend empties its file before each write, so a Terraform that is killed then leaves no state. The next
 * apply would take all that is deployed for another's, and the one after that would overwrite the backup.
 */
import fs from "node:fs";
import path from "node:path";
import { UserError } from "../../base/user-error";
import { localStatePathOf, type TerraformConfig } from "../../contracts/terraform-config";
import { App, type TerraformStack } from "../framework";

const sizeOf = (file: string): number | undefined => fs.statSync(file, { throwIfNoEntry: false })?.size;

export function refuseEmptiedState(stack: TerraformStack, config: TerraformConfig): void {
  const [given, { id }] = [localStatePathOf(config), stack.node];
  if (!given || !App.isApp(stack.node.root)) return;
  const file = path.resolve(stack.node.root.outdir, "stacks", id, given);
  if (sizeOf(file) !== 0 || !sizeOf(`${file}.backup`)) return;
  throw new UserError(
    `The state of stack ${id} is empty, as when Terraform is killed while it writes it. Unless a deploy is running, copy the backup over it and deploy again:\n` +
      `  from ${file}.backup\n  to   ${file}\nTo start with no state instead, delete the empty file.`,
  );
}
