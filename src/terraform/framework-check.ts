/** Refuses a stack of another framework than the library has loaded. Their elements would mix without a word. */
import type { Construct } from "constructs";
import { UserError } from "../base/user-error";
import { TerraformStack } from "./framework";

/** jsii marks each class with its package's true name, whatever name it is installed under. */
const JSII_MARK = Symbol.for("jsii.rtti");

interface Marked {
  readonly [JSII_MARK]?: { readonly fqn: string; readonly version: string };
}

/** Such as "cdktn 0.24". Two copies of one release work together, as in a project that has aliased `cdktf`. */
function releaseOf(stackClass: object): string | undefined {
  const mark = (stackClass as Marked)[JSII_MARK];
  if (!mark) return undefined;
  const name = /^(cdkt[fn])\.TerraformStack$/.exec(mark.fqn)?.[1];
  if (!name) return releaseOf(Object.getPrototypeOf(stackClass) as object);
  return `${name} ${mark.version.split(".", 2).join(".")}`;
}

export function checkSameFramework(owner: Construct, stack: Construct): void {
  if (stack instanceof TerraformStack) return;
  const [theirs, ours] = [stack.constructor, TerraformStack].map(releaseOf);
  if (theirs === ours) return;
  throw new UserError(
    `${owner.node.path}: the stack is made with ${theirs}, but cdktf-fission has loaded ${ours}, which is installed too. ` +
      "Keep only the app's framework and its providers in package.json, and run `npm install`.",
  );
}
