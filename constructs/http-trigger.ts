import type { Construct } from "constructs";
import type { DescribedRoute } from "../src/contracts/stack-description";
import type { ClaimsInput } from "../src/contracts/step-inputs";
import { unroutedMethods } from "../src/fission/code/languages";
import type { Protection } from "../src/fission/events/protection";
import { pathProblem, type RouteFields, routeOf, routeUrl, urlPath } from "../src/fission/events/routes";
import type { Spec } from "../src/fission/kinds";
import { PROTECTION_ANNOTATION } from "../src/fission/labels";
import { routeMistake } from "../src/fission/mistakes";
import type { FunctionReference } from "../src/fission/triggers";
import { known, StackDescriber } from "../src/terraform/describer";
import { type DynamicFields, isDynamic, isToken } from "../src/terraform/expression";
import type { TerraformResource } from "../src/terraform/framework";
import { isLetGo } from "../src/terraform/letting-go";
import type { Description } from "../src/terraform/objects/description";
import type { Manifest } from "../src/terraform/objects/manifest";
import { Ownership } from "../src/terraform/objects/ownership";
import { strict } from "./checks/check";
import { reference } from "./checks/common-props";
import { fail } from "./checks/errors";
import * as is from "./checks/schemas";
import { atSynth, warn, warningIds } from "./checks/warnings";
import { Gate } from "./guarding/gate";
import type { InnerRoute } from "./guarding/inner-route";
import { checkRules, corsOf, jsonOf, knownOf, protectionFor, rulesShape } from "./guarding/rules";
import { gateAsNeeded } from "./guarding/siblings";
import type { CorsOptions, RouteOptions } from "./http-options";
import { leftOut } from "./identity/adoption";
import type { ICallable } from "./interfaces/function";
import { type DeclaredRoute, routesOfApp } from "./routing/declared-routes";
import { checkExposure, exposureShape, exposureSpec, methods } from "./routing/exposure";
import { pathSpec } from "./routing/paths";
import { misrepresented, sharedCors } from "./routing/preflight";
import { staged } from "./routing/staging";
import { type ClaimedRoute, Claims } from "./scopes/claims";
import { releaseOf, settingsOf } from "./scopes/settings";
import { byName, Trigger, triggerShape } from "./trigger";
import { checkBackgroundCall } from "./workloads/background";

/** One function's share of a route's requests. */
export interface WeightedFunction {
  /** The function. */
  readonly function: ICallable;
  /** Its share in percent. The shares of a route add up to 100. */
  readonly weight: number;
}

/** The props of an `HttpTrigger`. */
export interface HttpTriggerProps extends RouteOptions {
  /**
   * The function that answers.
   * @default - none, so set `weights`
   */
  readonly function?: ICallable;
  /**
   * Several functions, each of which answers a share of the requests at random.
   * @default - none, so set `function`
   */
  readonly weights?: readonly WeightedFunction[];
}

const WEIGHTS_FIELD = "spec.functionref.functionweights";

const schema = strict<HttpTriggerProps>({
  ...triggerShape,
  ...exposureShape,
  ...rulesShape,
  function: reference("Function").optional(),
  weights: is
    .filledListOf(strict<WeightedFunction>({ function: reference("Function"), weight: is.integer(0, 100) }))
    .optional(),
  path: is.text.optional(),
  prefix: is.text.optional(),
  keepPrefix: is.flag.optional(),
  async: is.flag.optional(),
  methods: methods.optional(),
  silenceWarnings: warningIds.optional(),
});

/** A route on Fission's router that calls a function. */
export class HttpTrigger extends Trigger {
  /** The route's address: the host of its Ingress or Gateway, else its own, else `configure`'s `routerUrl`, and then its path. */
  readonly url: string;
  readonly resource: TerraformResource;
  /** @internal */
  readonly functions: readonly ICallable[];
  private readonly props: HttpTriggerProps;
  private readonly manifest: Manifest;
  private readonly route: DeclaredRoute;
  private canary?: Construct;
  private guard?: { readonly gate: Gate; readonly inner: InnerRoute };

  constructor(scope: Construct, id: string, props: HttpTriggerProps) {
    super(scope, id, { kind: "HTTPTrigger", schema }, props);
    this.props = props = staged(this, props);
    this.functions = this.checkFunctions();
    const path = this.checkPath();
    const { methods = [props.async ? "POST" : "GET"] } = props;
    if (props.async) this.checkAsync(path);
    checkExposure(this, props);
    checkRules(this, props);
    const cors = corsOf(props);
    this.route = {
      ...{ host: props.host ?? "", path, isPrefix: props.prefix !== undefined, methods },
      ...{ trigger: this, options: props, functions: this.functions, leadThroughGate: () => this.leadThroughGate() },
      gateFor: (route) => Gate.addPrivate(route),
    };
    const claimed = this.claimRequests(cors);
    this.warnOfUnroutedMethods(methods);
    this.url = this.urlOf(path);
    const spec = (): DynamicFields<Spec<"HTTPTrigger">> => ({
      ...this.routingSpec(),
      ...exposureSpec({ ...props, cors: claimed ? this.sharedCors(claimed) : cors }, path),
      keepPrefix: props.keepPrefix || undefined,
      ...(props.async && !this.guard && { invocationMode: "async" }),
      method: "",
      methods: [...methods],
    });
    this.manifest = this.addTrigger(this.functions, () => ({
      spec,
      handling: { seeded: this.guard ? undefined : this.seeded() },
      uses: this.guard && [...this.guard.gate.readiness, ...this.guard.inner.readiness],
      marks: this.guard && { [PROTECTION_ANNOTATION]: jsonOf(this.protection()) },
    }));
    this.resource = this.manifest.resource;
    StackDescriber.of(this.target.stack).add("routes", () => (isLetGo(this) ? undefined : this.summary()));
    Ownership.of(this.target).routes.push(() => {
      const { relativeurl, prefix } = pathSpec(this.route);
      const { host, isPrefix } = this.route;
      const { name, namespace, node } = this;
      const route = {
        host,
        path,
        isPrefix,
        methods,
        name,
        namespace,
        construct: node.path,
        sent: prefix || relativeurl,
      };
      return this.enabled === true && !isLetGo(this) ? known(route) : undefined;
    });
    Ownership.of(this.target).accesses.push(() => this.accesses());
    routesOfApp(this).push(this.route);
    gateAsNeeded(this.route);
  }

  /** @internal The name of the trigger that has the weights. */
  get weightedName(): string {
    return (this.guard?.inner ?? this).name;
  }

  /** @internal */
  weightOf(target: ICallable): number | undefined {
    return this.props.weights?.find((share) => share.function === target)?.weight;
  }

  /** @internal From now on the declared weights are only where a rollout starts. */
  handWeightsTo(canary: Construct): void {
    if (this.canary)
      fail(canary, `${this.canary.node.path} steers ${this.node.path} already. Keep one Canary for each route.`);
    this.canary = canary;
    this.seedWeights();
  }

  private accesses(): ClaimsInput["accesses"] {
    const isProtected = this.props.auth !== undefined;
    if (this.enabled !== true || isLetGo(this) || (this.guard && !isProtected)) return [];
    return this.functions.flatMap(
      ({ name, namespace }) => known({ construct: this.node.path, name, namespace, isProtected }) ?? [],
    );
  }

  private protection(): Protection {
    return { inner: this.guard!.inner.name, ...protectionFor(this.props) };
  }

  private seeded(): string[] | undefined {
    return this.canary && [WEIGHTS_FIELD];
  }

  private seedWeights(): void {
    const [values, { inner } = { inner: undefined }] = [this.functionReference(), this.guard];
    if (!inner) return this.manifest.seed(() => (this.guard ? undefined : { spec: this.routingSpec(), values }));
    inner.manifest.seed(() => ({ spec: { functionref: values, ...inner.matching() }, values }));
  }

  private leadThroughGate(): void {
    if (this.guard) return;
    const gate = Gate.at({ user: this, namespace: this.namespace, host: this.route.host });
    const destination = { functionref: this.functionReference(), seeded: () => this.seeded() };
    this.guard = { gate, inner: gate.add(this.route, destination) };
    if (this.canary) this.seedWeights();
  }

  /** @internal */
  protected override undeclared(): Description["undeclared"] {
    return leftOut(this.props, {
      methods: ["method", "methods"],
      host: "host",
      ingress: ["createingress", "ingressconfig"],
    });
  }

  private urlOf(path: string, spec = exposureSpec(this.props, path) as RouteFields): string {
    const { fissionNamespace, routerUrl = `http://router.${fissionNamespace}` } = settingsOf(this);
    return routeUrl(spec, routerUrl, isToken(path) ? path : urlPath(path));
  }

  private summary(): DescribedRoute {
    const spec = this.manifest.object.spec as RouteFields;
    const path = known(spec.prefix || spec.relativeurl) && routeOf({ ...spec, methods: [] }).path;
    const exposure = known([spec.host, spec.ingressconfig?.host, spec.routeConfig?.hostnames]);
    return {
      construct: this.node.path,
      address: this.manifest.resource.address,
      methods: known(spec.methods),
      host: known(spec.host),
      path,
      isPrefix: Boolean(spec.prefix),
      url: path && exposure && known(this.urlOf(path, spec)),
      functions: this.functions.map(({ node }) => node.path),
      protection: this.guard && knownOf(this.protection()),
    };
  }

  private routingSpec(): Pick<Spec<"HTTPTrigger">, "functionref" | "relativeurl" | "prefix"> {
    return { functionref: this.guard ? byName(this.guard.gate) : this.functionReference(), ...pathSpec(this.route) };
  }

  private functionReference(): FunctionReference {
    const { function: only, weights = [] } = this.props;
    if (only) return byName(only);
    const functionweights = Object.fromEntries(weights.map((share) => [share.function.name, share.weight]));
    return { type: "function-weights", name: "", functionweights };
  }

  private checkFunctions(): ICallable[] {
    const { function: only, weights } = this.props;
    if (only && !weights) return [only];
    if (only || !weights) fail(this, "set exactly one of function and weights.");
    const functions = weights.map((share) => share.function);
    if (new Set(functions.map(({ name }) => name)).size < functions.length)
      fail(this, "weights lists a function twice. Merge its shares.");
    const shares = weights.map(({ weight }) => weight);
    const total = shares.reduce((sum, share) => sum + share);
    if (total !== 100 && !shares.some(isToken))
      fail(this, `the weights ${shares.join(" + ")} add up to ${total}. Make them add up to 100.`);
    return functions;
  }

  private checkAsync(path: string): void {
    const { prefix, silenceWarnings: silenced } = this.props;
    checkBackgroundCall(this, "async", this.functions, { hasSubpaths: prefix !== undefined, silenced });
    if (!isToken(path) && path.includes("{"))
      fail(
        this,
        `Fission keeps no variables of "${path}" for a background call. Take them from the query or the body.`,
      );
  }

  private checkPath(): string {
    const { path, prefix, keepPrefix } = this.props;
    const claimed = path ?? prefix;
    if (claimed === undefined || (path && prefix)) fail(this, "set exactly one of path and prefix.");
    if (keepPrefix && !prefix) fail(this, "keepPrefix has no effect on a path. Use prefix, or remove it.");
    const problem = isToken(claimed) ? undefined : pathProblem(claimed);
    if (problem) fail(this, `${path ? "path" : "prefix"} "${claimed}" ${problem}.`);
    const mistake = isToken(claimed) ? undefined : routeMistake(claimed);
    if (mistake) warn(this, this.props.silenceWarnings, "foreign-syntax", mistake);
    return claimed;
  }

  /** Undefined for a route that is not known to be on the cluster. */
  private claimRequests(cors: CorsOptions | undefined): ClaimedRoute | undefined {
    const { ingress, gateway } = this.props;
    const { host, path, isPrefix, methods } = this.route;
    // Two routes that are switched by tokens may well never be on together.
    if (this.enabled !== true) return undefined;
    const claims = Claims.of(this.target);
    // Fission puts these in the router's namespace, whatever the route's is.
    if (ingress || gateway) claims.take(this, `the ${ingress ? "Ingress" : "HTTPRoute"} name "${this.name}"`);
    const route = { host, path, isPrefix, methods };
    if (isDynamic(route)) return undefined;
    const claimed = { ...route, trigger: this, cors };
    claims.takeRoute(claimed, releaseOf(this));
    if (cors) atSynth(this, () => this.warnOfMixedCors(claimed));
    return claimed;
  }

  private sharedCors(route: ClaimedRoute): CorsOptions | undefined {
    return route.cors && sharedCors(route, Claims.of(this.target).routesOnCluster, releaseOf(this));
  }

  private warnOfMixedCors(route: ClaimedRoute): void {
    const other = misrepresented(route, Claims.of(this.target).routesOnCluster, releaseOf(this));
    if (!other) return;
    const message =
      `This route may answer the preflights of ${other.trigger.node.path}, whose cors has other origins or credentials, ` +
      "and browsers would then refuse that one. Give both the same, or paths of their own.";
    warn(this, this.props.silenceWarnings, "mixed-cors", message);
  }

  private warnOfUnroutedMethods(methods: readonly string[]): void {
    for (const target of this.functions) {
      if (target.workload?.isApplication) continue;
      const unrouted = unroutedMethods(target.workload?.language ?? "other").filter((method) =>
        methods.includes(method),
      );
      if (unrouted.length === 0) continue;
      const message = `The runtime of ${target.node.path} answers ${unrouted.join(" and ")} with 405 and never calls the function. Use PUT or POST.`;
      warn(this, this.props.silenceWarnings, "unrouted-method", message);
    }
  }
}
