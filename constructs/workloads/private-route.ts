/** A route whose path is a secret of one caller's. If its function has a protected route, it passes a gate. */
import { Construct } from "constructs";
import { PRIVATE_PREFIX } from "../../src/fission/events/private-urls";
import { HTTP_METHODS } from "../../src/fission/events/routes";
import type { Spec } from "../../src/fission/kinds";
import { CALLER_ANNOTATION, INNER_ANNOTATION, PROTECTION_ANNOTATION } from "../../src/fission/labels";
import { NAME_LIMIT } from "../../src/fission/limits";
import { kebabCase } from "../../src/fission/names";
import { known } from "../../src/terraform/describer";
import { concat, type DynamicFields, type Text } from "../../src/terraform/expression";
import type { ITerraformDependable } from "../../src/terraform/framework";
import type { Description } from "../../src/terraform/objects/description";
import { REVISION_SUFFIX_LENGTH } from "../../src/terraform/objects/identity";
import { Manifest } from "../../src/terraform/objects/manifest";
import { Ownership } from "../../src/terraform/objects/ownership";
import { addRandomSecret } from "../../src/terraform/variables";
import { jsonOf } from "../guarding/rules";
import { gatePrivateAsNeeded } from "../guarding/siblings";
import { checkSameCluster } from "../identity/references";
import type { ICallable } from "../interfaces/function";
import type { FissionObject, OwnedObject } from "../object";
import { type DeclaredPrivateRoute, type PrivateGate, privateRoutesOfApp } from "../routing/declared-routes";
import { settingsOf } from "../scopes/settings";
import { byName } from "../trigger";
import { checkBackgroundCall } from "./background";

type RouteSpec = DynamicFields<Spec<"HTTPTrigger">>;

export interface PrivateRouteOptions {
  /** The router answers 202, and calls later. */
  readonly isAsync?: boolean;
  /** The secret changes with this, and not with the callee. Called at synth. */
  readonly renewedOn?: () => unknown;
}

export class PrivateRoute implements DeclaredPrivateRoute {
  readonly url: Text;
  private readonly scope: Construct;
  private readonly prefix: Text;
  private readonly manifest: Manifest;
  private guard?: { readonly gate: FissionObject; readonly inner: Manifest };

  constructor(
    readonly caller: OwnedObject,
    private readonly variable: string,
    readonly callee: ICallable,
    private readonly options: PrivateRouteOptions = {},
  ) {
    const { isAsync, renewedOn } = options;
    checkSameCluster(caller, `${isAsync ? "sends" : "calls"}.${variable}`, callee);
    if (isAsync) checkBackgroundCall(caller, `sends.${variable}`, [callee]);
    this.scope = new Construct(caller, `Calls-${variable}`);
    const secret = addRandomSecret(this.scope, () => [callee.namespace, renewedOn ? renewedOn() : callee.name]);
    this.prefix = concat(PRIVATE_PREFIX, secret);
    this.url = concat(`http://router.${settingsOf(caller).fissionNamespace}`, this.prefix);
    this.manifest = this.addManifest(this.scope, "", () => {
      const { gate, inner } = this.guard ?? {};
      return {
        spec: () => (gate ? this.specFor(gate) : this.specFor(callee, isAsync)),
        marks: inner && { [PROTECTION_ANNOTATION]: jsonOf({ inner: inner.name }) },
        dependsOn: inner ? [inner.resource] : [],
      };
    });
    Ownership.of(caller.target).accesses.push(() => {
      const { name, namespace } = callee;
      const access = known({ construct: this.scope.node.path, name, namespace, isProtected: false });
      return access && !this.guard ? [access] : [];
    });
    privateRoutesOfApp(caller).push(this);
    gatePrivateAsNeeded(this);
  }

  /** Its gate, if it has one. Ask at synth. */
  get gates(): FissionObject[] {
    return this.guard ? [this.guard.gate] : [];
  }

  /** What a call needs, but for the callee. Ask at synth. */
  get readiness(): ITerraformDependable[] {
    return [this.manifest.resource, ...this.gates.flatMap(({ readiness }) => readiness)];
  }

  leadThroughGate(find: (route: DeclaredPrivateRoute) => PrivateGate): void {
    if (this.guard) return;
    const { gate, hiding } = find(this);
    const hidden = hiding.host ? { host: hiding.host } : { prefix: concat(hiding.prefix!, this.prefix) };
    const inner = this.addManifest(new Construct(this.scope, "Inner"), "-inner", () => ({
      spec: () => ({ ...this.specFor(this.callee, this.options.isAsync), ...hidden }),
      marks: { [INNER_ANNOTATION]: gate.name },
      handling: { hidden: ["spec.prefix", ...(hiding.host ? ["spec.host"] : [])] },
      dependsOn: [],
    }));
    this.guard = { gate, inner };
  }

  private specFor(fn: FissionObject, isAsync?: boolean): RouteSpec {
    return {
      functionref: byName(fn),
      relativeurl: "",
      prefix: this.prefix,
      method: "",
      ...(isAsync && { invocationMode: "async" }),
      methods: HTTP_METHODS.filter((method) => method !== "CONNECT" && method !== "TRACE"),
    };
  }

  private addManifest(
    scope: Construct,
    ending: string,
    content: () => Pick<Description, "spec" | "marks" | "handling" | "dependsOn">,
  ): Manifest {
    const { caller, callee, variable } = this;
    const describe = (): Description => {
      const { spec, marks, handling = { hidden: ["spec.prefix"] }, dependsOn } = content();
      return {
        name: caller.derivedName(NAME_LIMIT - REVISION_SUFFIX_LENGTH, `-${kebabCase(variable).slice(0, 20)}${ending}`),
        namespace: callee.namespace,
        ...{ spec, handling },
        marks: { [CALLER_ANNOTATION]: caller.derivedName(NAME_LIMIT), ...marks },
        // Not on a function, which Terraform would then have to create before it destroys it, under its fixed name.
        dependsOn: [...caller.tenantOf(callee.namespace), ...dependsOn],
      };
    };
    // The old route stays for as long as the caller's old pods do.
    return new Manifest(scope, {
      target: caller.target,
      kind: "HTTPTrigger",
      identity: { type: "replaced" },
      describe,
    });
  }
}
