/** The route from a gate to the function. It is the public one over again, behind a secret. */
import { sha256Hex } from "../../src/base/bytes";
import type { Hiding } from "../../src/contracts/front-door";
import type { Spec } from "../../src/fission/kinds";
import { INNER_ANNOTATION } from "../../src/fission/labels";
import type { FunctionReference } from "../../src/fission/triggers";
import { withoutTokens } from "../../src/terraform/describer";
import { type DynamicFields, isDynamic } from "../../src/terraform/expression";
import type { TerraformResource } from "../../src/terraform/framework";
import type { Manifest } from "../../src/terraform/objects/manifest";
import { strict } from "../checks/check";
import type { TriggerProps } from "../interfaces/common";
import { type DeclaredRoute, routedMethodsOf } from "../routing/declared-routes";
import { exposureSpec } from "../routing/exposure";
import { pathSpec } from "../routing/paths";
import { Trigger, triggerShape } from "../trigger";
import { addHiding, hidesByHost } from "./hiding";

const schema = strict<TriggerProps>(triggerShape);

export interface Destination {
  readonly functionref: FunctionReference;
  /** Asked at synth: the fields that a Canary steers. */
  readonly seeded: () => string[] | undefined;
}

/**
 * It follows what the route matches, and not the route's own name. So a rename keeps the secret, which the gate has, and
 * which a plan prints once it deletes the route.
 */
function nameFor(route: DeclaredRoute, gateName: string, isByHost: boolean): string {
  const { path, isPrefix, methods, trigger } = route;
  const shape = [path, isPrefix, methods[0], isByHost];
  const mayRepeat = isDynamic(shape) || trigger.enabled !== true;
  return `${gateName}-${sha256Hex(JSON.stringify(withoutTokens([shape, mayRepeat && trigger.node.path]))).slice(0, 10)}`;
}

export class InnerRoute extends Trigger {
  readonly resource: TerraformResource;
  readonly manifest: Manifest;
  readonly address: DynamicFields<Hiding>;

  constructor(
    private readonly route: DeclaredRoute,
    gateName: string,
    { functionref, seeded }: Destination,
  ) {
    const { trigger, functions } = route;
    const isByHost = hidesByHost(trigger);
    const props = { name: nameFor(route, gateName, isByHost), namespace: trigger.namespace, enabled: trigger.enabled };
    super(
      trigger,
      "Inner",
      { kind: "HTTPTrigger", schema },
      { ...props, annotations: { [INNER_ANNOTATION]: gateName } },
    );
    this.address = addHiding(this, () => this.name);
    this.manifest = this.addTrigger(functions, () => ({
      spec: () => ({ functionref, ...this.matching() }),
      handling: { hidden: [isByHost ? "spec.host" : "spec.prefix"], seeded: seeded() },
    }));
    this.resource = this.manifest.resource;
  }

  /** Its spec, but for the function. Ask at synth. */
  matching(): DynamicFields<Omit<Spec<"HTTPTrigger">, "functionref">> {
    const { route, address } = this;
    const { keepPrefix, async } = route.options;
    return {
      ...exposureSpec({}, ""),
      ...(address.host
        ? { ...pathSpec(route, { isAlone: true }), host: address.host, keepPrefix: keepPrefix || undefined }
        : { relativeurl: "", prefix: address.prefix ?? "" }),
      ...(async && { invocationMode: "async" }),
      method: "",
      methods: routedMethodsOf(route),
    };
  }
}
