import type { Construct } from "constructs";
import type { TerraformResource } from "../src/terraform/framework";
import { strict } from "./checks/check";
import { commonShape, toAttributes } from "./checks/common-props";
import { fail } from "./checks/errors";
import { ExistingFunction, FunctionBase, type IFunction, servingShape } from "./function-base";
import type { HandlerOptions, ServingOptions, StateOptions } from "./function-options";
import type { CommonProps, ExistingAttributes } from "./interfaces/common";
import type { Workload } from "./interfaces/function";
import type { IPackage } from "./interfaces/package";
import type { Package } from "./package";
import { codeWorkload, handlerShape } from "./workloads/code-workload";
import { stateOf, stateSchema } from "./workloads/state";

/** The props of a `Function`. */
export interface FunctionProps extends CommonProps, HandlerOptions, ServingOptions {
  /**
   * Give the handler `state`: values by key, which outlast its pods and the function itself. Needs Fission 1.28.
   * @default false
   */
  readonly state?: boolean | StateOptions;
}

const schema = strict<FunctionProps>({
  ...commonShape(),
  ...handlerShape,
  ...servingShape,
  state: stateSchema.optional(),
});

/** Code that Fission runs when a trigger calls it. */
export class Function extends FunctionBase {
  /** Refers to a Function that something else deploys. */
  static fromName(scope: Construct, id: string, name: string | ExistingAttributes): IFunction {
    return new ExistingFunction(scope, id, toAttributes(name));
  }

  /** The Package that it runs. */
  readonly package: IPackage;
  readonly resource: TerraformResource;
  /** @internal */
  readonly workload: Workload;

  constructor(scope: Construct, id: string, props: FunctionProps) {
    super(scope, id, { kind: "Function", schema }, props);
    const workload = codeWorkload(this, props, props);
    this.workload = workload;
    this.package = workload.package;
    this.resource = this.addResource(props, props.state ? stateOf(this, props.state) : undefined);
  }

  /** As `Package.adopt`, for the Package that this function makes from its `code`. */
  adoptPackage(id: string): this {
    if (this.package.node.scope !== this)
      fail(this, "it has no Package of its own. Call adopt on its package instead.");
    (this.package as Package).adopt(id);
    return this;
  }
}
