import type { Construct } from "constructs";
import { DEFAULTS } from "../src/fission/defaults";
import type { Spec } from "../src/fission/kinds";
import type { Verification } from "../src/terraform/deploy/members";
import type { DynamicFields, Text } from "../src/terraform/expression";
import type { TerraformResource } from "../src/terraform/framework";
import type { Description } from "../src/terraform/objects/description";
import { type Shape, strict } from "./checks/check";
import { existingShape } from "./checks/common-props";
import { fail } from "./checks/errors";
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
import { needChartFeature } from "./installing/needs";
import type { ExistingAttributes } from "./interfaces/common";
import type { ICallable, Workload } from "./interfaces/function";
import type { ScheduleOptions } from "./interfaces/schedule";
import { FissionObject, OwnedObject } from "./object";
import { addRoute, addSchedule } from "./routing/shortcuts";
import { releaseOf, requireFeature, settingsOf } from "./scopes/settings";
import type { TimeTrigger } from "./time-trigger";
import { asyncSchema, backgroundOf } from "./workloads/background";
import { healthRequest, verificationShape } from "./workloads/health-check";
import { onlyCalled } from "./workloads/private-calls";
import { declarationOf, releaseShape, rolloutOf } from "./workloads/release";
import type { KeyedState } from "./workloads/state";
import { strategySpec, undeclaredStrategy, withAutoscaler } from "./workloads/strategy";
import { warmPodsOf } from "./workloads/warm-pods";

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
    const { timeoutSeconds, streaming, tool } = options;
    if (streaming) requireFeature(this, "streaming", "streaming");
    if (tool) requireFeature(this, "tool", "tool");
    if (tool) needChartFeature(this, "tool");
    if (streaming && timeoutSeconds !== undefined) {
      fail(this, "Fission ignores timeoutSeconds on a streaming function. Use streaming: { maxDurationSeconds }.");
    }
    const { workload } = this;
    const background = options.async && backgroundOf(this, options.async);
    const destinations = background?.functions ?? [];
    this.chainLength = background?.chainLength ?? 0;
    const provisionedConcurrency = warmPodsOf(this, workload.strategy);
    const stream = streaming === true ? {} : streaming || undefined;
    const spec = (name: Text): DynamicFields<Spec<"Function">> => ({
      ...workload.spec(name),
      ...workload.servingSpec?.(name),
      ...withAutoscaler(strategySpec(workload.strategy, releaseOf(this)), workload.strategy),
      functionTimeout: timeoutSeconds ?? DEFAULTS.timeoutSeconds,
      streaming: stream && { ...stream, protocol: stream.protocol ?? "auto" },
      tool: tool && { description: tool.description, toolName: tool.name, inputSchema: tool.inputSchema },
      ...(background && { invocation: background.spec }),
      ...(state && { state: state.spec() }),
      ...(provisionedConcurrency && { provisionedConcurrency }),
    });
    const describe = (): Description => {
      const common = this.describe(workload.dependsOn(), ...destinations.map(({ readiness }) => readiness));
      const annotations = { ...state?.annotations, ...common.annotations };
      return { ...common, annotations, spec, handling: workload.handling, hasDefaultKeyspace: state?.isDefault };
    };
    return this.addManifest({ describe, verification: this.verificationOf(options, spec, destinations) }).resource;
  }

  private verificationOf(
    options: ServingOptions & ConfigurationOptions,
    spec: Description["spec"],
    destinations: readonly ICallable[],
  ): () => Verification {
    const { language, sharedEnvironment, callees, plainPackage } = this.workload;
    const settings = settingsOf(this);
    const rollout = rolloutOf(this, options);
    const { verify = rollout ? true : settings.verify } = options;
    const { keepReleases = settings.keepReleases ?? DEFAULTS.keepReleases } = options;
    const healthCheck = healthRequest(this, options, language);
    sharedEnvironment?.checkWith(this, verify !== false && healthCheck);
    let declaration: unknown;
    return () => {
      declaration ??= declarationOf(this.workload, options, spec(this.name));
      return {
        ...{ fissionNamespace: settings.fissionNamespace, verify, healthCheck },
        ...{
          callees: [...callees(), ...onlyCalled(this, destinations)],
          plainPackage: plainPackage?.(),
          release: { declaration, keepReleases, rollout },
        },
      };
    };
  }
}
