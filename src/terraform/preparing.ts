/**
 * CDKTF resolves every resource twice, first only to find references among stacks. An app with one stack has none, so
 * there the library's blocks sit that pass out, which is a quarter of a synth.
 */
import { TerraformStack } from "./framework";

const watched = new WeakSet<TerraformStack>();
let spared: TerraformStack | undefined;

/** Call it before the synth. The result says whether `stack` is in such a pass just now. */
export function idlePassOf(stack: TerraformStack): () => boolean {
  if (!watched.has(stack)) {
    watched.add(stack);
    const prepare = stack.prepareStack.bind(stack);
    stack.prepareStack = (): void => {
      const stacks = stack.node.root.node.findAll().filter((each) => TerraformStack.isStack(each));
      spared = stacks.length === 1 ? stack : undefined;
      try {
        prepare();
      } finally {
        spared = undefined;
      }
    };
  }
  return () => spared === stack;
}
