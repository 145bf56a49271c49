import type { Construct } from "constructs";
import { DEFAULTS } from "../src/fission/defaults";
import { cronProblem } from "../src/fission/events/cron";
import type { Spec } from "../src/fission/kinds";
import { NAME_LIMIT } from "../src/fission/limits";
import { cronMistake } from "../src/fission/mistakes";
import { isToken } from "../src/terraform/expression";
import type { TerraformResource } from "../src/terraform/framework";
import type { Description } from "../src/terraform/objects/description";
import { strict } from "./checks/check";
import { reference } from "./checks/common-props";
import { fail } from "./checks/errors";
import * as is from "./checks/schemas";
import { warn, warningIds } from "./checks/warnings";
import { leftOut } from "./identity/adoption";
import type { TimeTriggerProps } from "./interfaces/schedule";
import { absolutePath } from "./routing/exposure";
import { warmUpOf, warmUpSeconds } from "./routing/warm-up";
import { byName, Trigger, triggerShape } from "./trigger";

const schema = strict<TimeTriggerProps>({
  ...triggerShape,
  function: reference("Function"),
  cron: is.text,
  method: is.oneOf(["GET", "HEAD", "POST", "PUT", "DELETE"]).optional(),
  subpath: absolutePath.optional(),
  warmUpSeconds: warmUpSeconds.optional(),
  silenceWarnings: warningIds.optional(),
});

/** Calls a function on a schedule. */
export class TimeTrigger extends Trigger {
  readonly resource: TerraformResource;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: TimeTriggerProps,
  ) {
    super(scope, id, { kind: "TimeTrigger", schema }, props);
    const { cron, method = DEFAULTS.schedule.method, subpath = DEFAULTS.schedule.subpath } = props;
    const problem = isToken(cron) ? undefined : cronProblem(cron);
    const mistake = isToken(cron) ? undefined : cronMistake(cron);
    if (problem) {
      const fix = mistake ?? 'Write a schedule such as "*/5 * * * *", "@daily" or "@every 90s".';
      fail(this, `cron "${cron}" would never fire: ${problem}. ${fix}`);
    }
    if (mistake) warn(this, props.silenceWarnings, "foreign-syntax", mistake);
    const spec = (): Spec<"TimeTrigger"> => ({ functionref: byName(props.function), cron, method, subpath });
    this.resource = this.addTrigger([props.function], () => ({ spec })).resource;
    if (props.warmUpSeconds !== undefined) {
      new TimeTrigger(this, "WarmUp", {
        ...props,
        ...warmUpOf(this, props, props.warmUpSeconds),
        name: this.derivedName(NAME_LIMIT, "-warm-up"),
        warmUpSeconds: undefined,
        silenceWarnings: ["foreign-syntax"],
      });
    }
  }

  /** @internal */
  protected override undeclared(): Description["undeclared"] {
    return leftOut(this.props, { method: "method", subpath: "subpath" });
  }
}
