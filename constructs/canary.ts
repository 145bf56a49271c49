import type { Construct } from "constructs";
import { DEFAULTS, withDefaults } from "../src/fission/defaults";
import type { Spec } from "../src/fission/kinds";
import { NAME_LIMIT } from "../src/fission/limits";
import { concat, type DynamicFields, publicToken } from "../src/terraform/expression";
import type { TerraformResource } from "../src/terraform/framework";
import type { Description } from "../src/terraform/objects/description";
import { REVISION_SUFFIX_LENGTH } from "../src/terraform/objects/identity";
import { strict } from "./checks/check";
import { commonShape, reference } from "./checks/common-props";
import { fail } from "./checks/errors";
import { integer } from "./checks/schemas";
import { warn } from "./checks/warnings";
import type { HttpTrigger } from "./http-trigger";
import { checkReference } from "./identity/references";
import { needChartFeature } from "./installing/needs";
import type { CommonProps } from "./interfaces/common";
import type { ICallable } from "./interfaces/function";
import { OwnedObject } from "./object";
import { requireFeature } from "./scopes/settings";

/** The props of a `Canary`. */
export interface CanaryProps extends CommonProps {
  /** A route whose `weights` list `from` and `to`. Those weights are where the rollout starts. */
  readonly trigger: HttpTrigger;
  /** The function that has the traffic now. */
  readonly from: ICallable;
  /** The function that should get it. */
  readonly to: ICallable;
  /**
   * The share of the traffic that moves in each step.
   * @default 20
   */
  readonly stepPercent?: number;
  /**
   * The time between steps.
   * @default 120
   */
  readonly intervalSeconds?: number;
  /**
   * The share of failed requests to `to` above which all traffic goes back to `from`.
   * @default 10
   */
  readonly failureThresholdPercent?: number;
}

const nameLimit = NAME_LIMIT - REVISION_SUFFIX_LENGTH;
const schema = strict<CanaryProps>({
  ...commonShape(nameLimit),
  trigger: reference("HTTPTrigger", "HttpTrigger"),
  from: reference("Function"),
  to: reference("Function"),
  stepPercent: integer(1, 100).optional(),
  intervalSeconds: integer(1).optional(),
  failureThresholdPercent: integer(0, 100).optional(),
});

/**
 * Moves a route's traffic from one function to another in steps, and back if too many requests fail.
 * Needs Fission 1.25 with its canary feature on, and Prometheus.
 */
export class Canary extends OwnedObject {
  readonly resource: TerraformResource;
  private readonly nameToken: string;

  constructor(scope: Construct, id: string, props: CanaryProps) {
    super(scope, id, { kind: "CanaryConfig", schema, nameLimit }, props);
    const { trigger, from, to } = props;
    const { stepPercent, intervalSeconds, failureThresholdPercent } = withDefaults(props, DEFAULTS.canary);
    requireFeature(this, "canary", "Canary");
    checkReference(this, "trigger", trigger);
    needChartFeature(this, "canary", { enabled: trigger.enabled });
    if (from === to) fail(this, "from and to are the same function. Deploy the new code as a second Function.");
    if (trigger.functions.length !== 2 || ![from, to].every((target) => trigger.functions.includes(target))) {
      fail(
        this,
        `the weights of ${trigger.node.path} must list from and to, and no other. Give it weights of 100 for from and 0 for to.`,
      );
    }
    if (stepPercent === 100 && trigger.weightOf(to) === 0) {
      const message =
        "With stepPercent 100 all traffic moves in the first step, before Fission has a request to judge. " +
        "Lower it, or give to a weight above 0.";
      warn(this, undefined, "unchecked-canary", message);
    }
    trigger.handWeightsTo(this);
    const spec = (): DynamicFields<Spec<"CanaryConfig">> => ({
      trigger: trigger.weightedName,
      oldfunction: from.name,
      newfunction: to.name,
      weightincrement: stepPercent,
      duration: concat(intervalSeconds, "s"),
      failurethreshold: failureThresholdPercent,
      failureType: "status-code",
    });
    const describe = (): Description => ({ ...this.describe(trigger.readiness), spec });
    // A finished CanaryConfig never starts again, so any change makes a new one.
    const manifest = this.addManifest({ identity: { type: "replaced", overlaps: false }, describe });
    this.resource = manifest.resource;
    this.nameToken = publicToken(this.target.stack, () => manifest.name);
  }

  /** The current CanaryConfig's name on the cluster, which ends in a random suffix. This is a token. */
  override get name(): string {
    return this.nameToken;
  }
}
