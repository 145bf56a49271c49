import type { Construct } from "constructs";
import type { Spec } from "../src/fission/kinds";
import type { TerraformResource } from "../src/terraform/framework";
import { strict } from "./checks/check";
import { reference } from "./checks/common-props";
import { oneOf } from "./checks/schemas";
import type { TriggerProps } from "./interfaces/common";
import type { ICallable } from "./interfaces/function";
import { byName, Trigger, triggerShape } from "./trigger";

/** The props of a `WatchTrigger`. */
export interface WatchTriggerProps extends TriggerProps {
  /** The function to call. */
  readonly function: ICallable;
  /** The kind of object to watch, in the trigger's own namespace. Fission has no working label selector. */
  readonly kind: "Pod" | "Service" | "ReplicationController" | "Job";
}

const schema = strict<WatchTriggerProps>({
  ...triggerShape,
  function: reference("Function"),
  kind: oneOf(["Pod", "Service", "ReplicationController", "Job"]),
});

/** Posts each Kubernetes object of a kind to a function, as JSON, when it is added, changed or deleted. */
export class WatchTrigger extends Trigger {
  readonly resource: TerraformResource;

  constructor(scope: Construct, id: string, props: WatchTriggerProps) {
    super(scope, id, { kind: "KubernetesWatchTrigger", schema }, props);
    const spec = (): Spec<"KubernetesWatchTrigger"> => ({
      functionref: byName(props.function),
      namespace: this.namespace,
      type: props.kind,
    });
    this.resource = this.addTrigger([props.function], () => ({ spec })).resource;
  }
}
