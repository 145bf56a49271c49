import type { Construct } from "constructs";
import { DEFAULTS, withDefaults } from "../src/fission/defaults";
import { duration } from "../src/fission/durations";
import type { Spec } from "../src/fission/kinds";
import { isToken, publicToken } from "../src/terraform/expression";
import type { ITerraformDependable, TerraformResource } from "../src/terraform/framework";
import type { Description } from "../src/terraform/objects/description";
import { addRunAccount, type RunAccount } from "../src/terraform/objects/run-account";
import { perTarget } from "../src/terraform/target";
import { strict } from "./checks/check";
import { commonShape } from "./checks/common-props";
import { fail } from "./checks/errors";
import * as is from "./checks/schemas";
import { Executor } from "./executor";
import { Function, type FunctionProps } from "./function";
import type { IFunction } from "./function-base";
import type { RouteOptions } from "./http-options";
import type { HttpTrigger } from "./http-trigger";
import { needChartFeature } from "./installing/needs";
import type { CommonProps } from "./interfaces/common";
import type { ScheduleOptions } from "./interfaces/schedule";
import { OwnedObject } from "./object";
import { requireFeature } from "./scopes/settings";
import type { Step } from "./step";
import type { TimeTrigger } from "./time-trigger";
import { compile } from "./workflows/compile";
import { seconds, someSteps } from "./workflows/step-schemas";
import { helperProps, sharedNameFor } from "./workloads/helpers";

/** The props of a `Workflow`. */
export interface WorkflowProps extends CommonProps {
  /** What a run does, in order. */
  readonly steps: readonly Step[];
  /**
   * How long a run may take.
   * @default 86400
   */
  readonly timeoutSeconds?: number;
  /**
   * How many runs that have ended are kept.
   * @default 1000
   */
  readonly keepRuns?: number;
  /**
   * How long each is kept.
   * @default 604800
   */
  readonly keepRunsSeconds?: number;
}

const schema = strict<WorkflowProps>({
  ...commonShape(),
  steps: someSteps,
  timeoutSeconds: seconds.optional(),
  keepRuns: is.integer(1).optional(),
  keepRunsSeconds: seconds.optional(),
});

const accounts = perTarget(() => new Map<string, RunAccount>());

/** Its code loads without the Workflow, so it is checked with all other functions. Only its callers wait for both. */
class Starter extends Function {
  constructor(
    private readonly workflow: Workflow,
    props: FunctionProps,
  ) {
    super(workflow, "Starter", props);
  }

  override get readiness(): readonly ITerraformDependable[] {
    return [...super.readiness, ...this.workflow.readiness];
  }

  /** It finds the Workflow by its own name. */
  follow(): void {
    this.renameTo(this.workflow.name);
  }
}

/** Steps that Fission takes one after the other, and goes on with after any restart. Needs Fission 1.28. */
export class Workflow extends OwnedObject {
  readonly resource: TerraformResource;
  /** The function that starts a run with a request's JSON, and answers 202 with `{ run }`. List it in `calls`. */
  readonly starter: IFunction;

  constructor(scope: Construct, id: string, props: WorkflowProps) {
    super(scope, id, { kind: "Workflow", schema }, props);
    requireFeature(this, "workflows", "Workflow");
    needChartFeature(this, "workflows");
    const { graph, functions } = compile(this, props.steps);
    const { timeoutSeconds, keepRuns, keepRunsSeconds }: Record<keyof typeof DEFAULTS.workflow, number> = withDefaults(
      props,
      DEFAULTS.workflow,
    );
    const spec = (): Spec<"Workflow"> => ({
      ...graph,
      timeout: duration(timeoutSeconds),
      historyRetention: { maxCount: keepRuns, maxAge: duration(keepRunsSeconds) },
    });
    const describe = (): Description => ({ ...this.describe(...functions.map(({ readiness }) => readiness)), spec });
    this.resource = this.addManifest({ identity: { type: "fixed" }, describe }).resource;
    this.starter = this.addStarter();
  }

  /** Adds a route that starts a run, as in `addRoute("/orders")`. Its method is POST unless `methods` is set. */
  addRoute(path: string, options: Omit<RouteOptions, "path" | "prefix" | "keepPrefix" | "async"> = {}): HttpTrigger {
    if (String(path).includes("{") && !isToken(path))
      fail(this, `a run gets only the request's body, so the variables of "${path}" would be lost.`);
    return this.starter.addRoute(path, { methods: ["POST"], ...options });
  }

  /** Starts a run on a schedule, with `{}` as its input, as in `addSchedule("@daily")`. */
  addSchedule(cron: string | ScheduleOptions, options?: Partial<ScheduleOptions>): TimeTrigger {
    return this.starter.addSchedule(cron, options);
  }

  /** Takes over the Workflow `"namespace/name"`, which exists already, through a Terraform import. */
  adopt(id: string): this {
    this.takeOver(id);
    (this.starter as Starter).follow();
    return this;
  }

  private addStarter(): Starter {
    const { target, namespace } = this;
    const known = accounts(target);
    const place = { name: sharedNameFor(this, "runs"), namespace, dependsOn: () => this.tenantOf() };
    if (!known.has(namespace)) known.set(namespace, addRunAccount(this, target, place));
    const { secret, resources } = known.get(namespace)!;
    return new Starter(this, {
      ...helperProps(this, "starter"),
      name: this.name,
      secrets: [publicToken(target.stack, () => secret)],
      dependsOn: resources,
      executor: Executor.deployment(),
    });
  }
}
