import type { Construct } from "constructs";
import type { TerraformResource } from "../src/terraform/framework";
import type { Description } from "../src/terraform/objects/description";
import { type Shape, strict } from "./checks/check";
import { existingShape } from "./checks/common-props";
import * as is from "./checks/schemas";
import type {
  ConfigurationOptions,
  HandlerOptions,
  ServingOptions,
  StreamingOptions,
  ToolOptions,
} from "./function-options";
import type { RouteOptions } from "./http-options";
import type { HttpTrigger } from "./http-trigger";
import { leftOut } from "./identity/adoption";
import { forgetFormerOwner } from "./identity/former-owner";
import type { ExistingAttributes } from "./interfaces/common";
import type { ICallable, Workload } from "./interfaces/function";
import type { ScheduleOptions } from "./interfaces/schedule";
import { FissionObject, OwnedObject } from "./object";
import { addRoute, addSchedule } from "./routing/shortcuts";
import type { TimeTrigger } from "./time-trigger";
import { asyncSchema } from "./workloads/background";
import { verificationShape } from "./workloads/health-check";
import { releaseShape } from "./workloads/release";
import { servingManifest } from "./workloads/serving";
import type { KeyedState } from "./workloads/state";
import { undeclaredStrategy } from "./workloads/strategy";

/** A `Function`, a `ContainerFunction`, or one from `Function.fromName`. */
export interface IFunction extends ICallable {
  /** Adds an `HttpTrigger` for this function, as in `addRoute("/hello")` or `addRoute({ prefix: "/api" })`. */
  addRoute(path: string | RouteOptions, options?: RouteOptions): HttpTrigger;
  /** Adds a `TimeTrigger` for this function, as in `addSchedule("@hourly")`. */
  addSchedule(cron: string | ScheduleOptions, options?: Partial<ScheduleOptions>): TimeTrigger;
}

const streamingSchema = strict<StreamingOptions>({
  protocol: is.oneOf(["auto", "sse", "chunked", "websocket"]).optional(),
  idleTimeoutSeconds: is.integer(1).optional(),
  maxDurationSeconds: is.integer(1).optional(),
});
const toolSchema = strict<ToolOptions>({
  description: is.text,
  name: is.textThat("1 to 64 letters, digits, _ and -", (name) => /^[\w-]{1,64}$/.test(name)).optional(),
  inputSchema: is.jsonObject.optional(),
});

/** @internal */
export const servingShape: Shape<ServingOptions> = {
  ...verificationShape,
  ...releaseShape,
  timeoutSeconds: is.integer(1).optional(),
  streaming: is.flagOr(streamingSchema).optional(),
  tool: toolSchema.optional(),
  async: asyncSchema.optional(),
};
const existingSchema = strict<ExistingAttributes>(existingShape);

/** @internal */
export class ExistingFunction extends FissionObject implements IFunction {
  constructor(scope: Construct, id: string, attributes: ExistingAttributes) {
    super(scope, id, { kind: "Function", schema: existingSchema }, attributes);
    forgetFormerOwner(this);
  }

  addRoute(path: string | RouteOptions, options?: RouteOptions): HttpTrigger {
    return addRoute(this, path, options);
  }

  addSchedule(cron: string | ScheduleOptions, options?: Partial<ScheduleOptions>): TimeTrigger {
    return addSchedule(this, cron, options);
  }
}

/** What `Function` and `ContainerFunction` share. */
export abstract class FunctionBase extends OwnedObject implements IFunction {
  /** @internal */
  abstract readonly workload: Workload;
  /** @internal */
  chainLength: number = 0;
  private options: ServingOptions & Pick<HandlerOptions, "executor"> = {};

  /** @internal */
  get timeoutSeconds(): number | undefined {
    return this.options.timeoutSeconds;
  }

  addRoute(path: string | RouteOptions, options?: RouteOptions): HttpTrigger {
    return addRoute(this, path, options);
  }

  addSchedule(cron: string | ScheduleOptions, options?: Partial<ScheduleOptions>): TimeTrigger {
    return addSchedule(this, cron, options);
  }

  /** Takes over the Function `"namespace/name"`, which exists already, through a Terraform import. */
  adopt(id: string): this {
    return this.takeOver(id);
  }

  /** @internal */
  protected override undeclared(): Description["undeclared"] {
    const { strategy } = this.workload;
    const executor = strategy.type === "container" ? {} : leftOut(this.options, { executor: "InvokeStrategy" });
    return {
      ...leftOut(this.options, { timeoutSeconds: "functionTimeout" }),
      ...undeclaredStrategy(strategy),
      ...executor,
    };
  }

  /** @internal */
  protected addResource(options: ServingOptions & ConfigurationOptions, state?: KeyedState): TerraformResource {
    this.options = options;
    const serving = { workload: this.workload, options, state };
    const { chainLength, ...manifest } = servingManifest(this, serving, (...uses) => this.describe(...uses));
    this.chainLength = chainLength;
    return this.addManifest(manifest).resource;
  }
}
