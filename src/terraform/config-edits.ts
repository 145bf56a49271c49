import type { TerraformConfig } from "../contracts/terraform-config";
import type { TerraformStack } from "./framework";

type Edit = (config: TerraformConfig) => void;

const edits = new WeakMap<TerraformStack, Edit[]>();

/**
 * Has `edit` see the stack's whole configuration once its tokens are resolved, which is when all references show.
 * CDKTF has no hook for that. A later edit runs first, so the first one sees the result.
 */
export function editConfig(stack: TerraformStack, edit: Edit): void {
  if (!edits.has(stack)) {
    const original = stack.toTerraform.bind(stack) as () => TerraformConfig;
    stack.toTerraform = (): TerraformConfig => {
      const config = original();
      for (const each of edits.get(stack)!) each(config);
      return config;
    };
  }
  edits.set(stack, [edit, ...(edits.get(stack) ?? [])]);
}
