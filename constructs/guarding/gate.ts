/** The library's function that checks the calls of one stack's guarded routes, for one namespace and host. */
import { Construct } from "constructs";
import { sha256Hex } from "../../src/base/bytes";
import { type GateRoute, HEALTH_PATH, KEYS_FOLDER, TABLE_VARIABLE } from "../../src/contracts/front-door";
import type { GatePlan } from "../../src/contracts/step-inputs";
import { GATE_ANNOTATION } from "../../src/fission/labels";
import { type DynamicFields, Expression, hcl, isToken } from "../../src/terraform/expression";
import { type TerraformResource, Token } from "../../src/terraform/framework";
import { isLetGo } from "../../src/terraform/letting-go";
import { perTarget } from "../../src/terraform/target";
import { strict } from "../checks/check";
import { commonShape } from "../checks/common-props";
import { fail } from "../checks/errors";
import { Environment } from "../environment";
import { Executor } from "../executor";
import { needChartFeature } from "../installing/needs";
import type { CommonProps } from "../interfaces/common";
import { OwnedObject } from "../object";
import { type DeclaredRoute, routedMethodsOf } from "../routing/declared-routes";
import { addSettings, releaseOf, settingsOf } from "../scopes/settings";
import { codeWorkload } from "../workloads/code-workload";
import { helperEnvironments } from "../workloads/handler-description";
import { helperCode, helperRuntime, sharedNameFor } from "../workloads/helpers";
import { nameOf } from "../workloads/secret-variables";
import { servingManifest } from "../workloads/serving";
import { type Destination, InnerRoute } from "./inner-route";
import { DEFAULT_KEY_HEADER, isGuarded, limitOf } from "./rules";
import { guardedRoutesOf, shareFunction } from "./siblings";

/** The inner route has the function's own limit. */
const TIMEOUT_SECONDS = 7 * 86_400;

const schema = strict<CommonProps>(commonShape());
const gates = perTarget(() => new Map<string, Gate>());

function nameFor({ trigger, host }: DeclaredRoute): string {
  const start = sharedNameFor(trigger, "gate");
  return host ? `${start}-${sha256Hex(isToken(host) ? trigger.node.path : host).slice(0, 6)}` : start;
}

/** Beside the stack's own constructs, since it is no one route's, and with the settings of the first. */
function scopeFor({ trigger }: DeclaredRoute): Construct {
  const { stack } = trigger.target;
  let number = 1;
  const id = (): string => (number === 1 ? "gate" : `gate-${number}`);
  while (stack.node.tryFindChild(`fission-${id()}`)) number++;
  const scope = new Construct(stack, `fission-${id()}`);
  addSettings(scope, settingsOf(trigger));
  return scope;
}

export class Gate extends OwnedObject {
  /** A caller chooses the forwarded host, so a gate cannot tell hosts apart, and each has its own. */
  static of(route: DeclaredRoute): Gate {
    const known = gates(route.trigger.target);
    const key = JSON.stringify([route.trigger.namespace, route.host]);
    if (!known.has(key)) known.set(key, new Gate(route));
    return known.get(key)!;
  }

  readonly resource: TerraformResource;
  private readonly environment: Environment;
  private readonly routes = new Map<DeclaredRoute, InnerRoute>();
  private readonly secrets: string[] = [];

  private constructor(private readonly first: DeclaredRoute) {
    const place = {
      name: nameFor(first),
      namespace: first.trigger.namespace,
      annotations: { [GATE_ANNOTATION]: "true" },
    };
    super(scopeFor(first), "Function", { kind: "Function", schema }, place);
    const table = Token.asString(new Expression((context) => this.table().toCode(context)));
    const settings = { ...place, ...helperRuntime(this), poolSize: 0, secretEnv: { [TABLE_VARIABLE]: table } };
    this.environment = new Environment(this.node.scope!, "Environment", settings);
    helperEnvironments.add(this.environment);
    const { gatePods = 1, verify } = settingsOf(this);
    const options = {
      ...helperCode("gate"),
      environment: this.environment,
      executor: Executor.deployment({ minScale: gatePods }),
      timeoutSeconds: TIMEOUT_SECONDS,
      healthCheck: verify === false ? undefined : { path: HEALTH_PATH },
    };
    const serving = { workload: codeWorkload(this, options, options), options, gate: () => this.plan() };
    this.resource = this.addManifest(servingManifest(this, serving, (...uses) => this.describe(...uses))).resource;
    // Its pods take up new rules only with the Function, whose own check tries them.
    this.environment.definition.checkWith(this, false);
  }

  add(route: DeclaredRoute, destination: Destination): InnerRoute {
    const isByHost = releaseOf(route.trigger).has("routePrecedence");
    needChartFeature(route.trigger, isByHost ? "gateByHost" : "gate");
    const inner = new InnerRoute(route, this.name, destination);
    this.routes.set(route, inner);
    const { rule } = route.options.auth ?? {};
    if (rule?.type === "apiKey") this.mount(nameOf(rule.options.secret));
    return inner;
  }

  /** A Secret in `secrets` is copied once, and Fission overlooks one that is deleted or made anew. */
  private mount(secret: string): void {
    if (this.secrets.includes(secret)) return;
    this.secrets.push(secret);
    const nameAt = (index: number): string => `keys-${index}`;
    const volumeMounts = this.secrets.map((each, index) => ({
      name: nameAt(index),
      mountPath: this.folderOf(each),
      readOnly: true,
    }));
    this.environment.patch("spec.runtime.podspec", {
      containers: [{ name: this.name, volumeMounts }],
      volumes: this.secrets.map((secretName, index) => ({
        name: nameAt(index),
        secret: { secretName, optional: true },
      })),
    });
  }

  private folderOf(secret: string): string {
    return `${KEYS_FOLDER}/${this.secrets.indexOf(secret)}`;
  }

  private get served(): [DeclaredRoute, InnerRoute][] {
    return [...this.routes].filter(([{ trigger }]) => trigger.enabled !== false);
  }

  private authOf({ options }: DeclaredRoute): GateRoute["auth"] {
    const { rule } = options.auth ?? {};
    if (rule?.type !== "apiKey") return rule && { type: "jwt", ...rule.options, scopes: rule.options.scopes ?? [] };
    const [secret, { header = DEFAULT_KEY_HEADER }] = [nameOf(rule.options.secret), rule.options];
    return { type: "apiKey", secret, header, folder: this.folderOf(secret) };
  }

  /** The guarded routes of its functions that are off, or that another gate has. Their paths are closed here. */
  private closed(): DeclaredRoute[] {
    const [own, { host }] = [this.served.map(([route]) => route), this.first];
    const hostsMeet = (other: DeclaredRoute): boolean => !host || !other.host || host === other.host;
    return guardedRoutesOf(this).filter(
      (other) => !own.includes(other) && hostsMeet(other) && own.some((route) => shareFunction(route, other)),
    );
  }

  private table(): Expression {
    const shapeOf = (route: DeclaredRoute): GateRoute => {
      const { host, path, isPrefix } = route;
      return { host, path, isPrefix, methods: routedMethodsOf(route) };
    };
    const closed = this.closed();
    const all = [...this.served.map(([route]) => route), ...closed];
    const aliasesOf = (route: DeclaredRoute): number[] => {
      const isAlias = (other: DeclaredRoute): boolean =>
        Boolean(other.options.keepPrefix) && isGuarded(other.options) && shareFunction(route, other);
      return route.isPrefix && !route.options.keepPrefix
        ? all.flatMap((other, index) => (isAlias(other) ? index : []))
        : [];
    };
    const routes = this.served.map(([route, inner]) => {
      if (isLetGo(route.trigger))
        fail(
          route.trigger,
          "it cannot be let go, since its calls pass this stack's gate. Remove auth and rateLimit from its function's routes first.",
        );
      return {
        ...shapeOf(route),
        inner: inner.address,
        aliases: aliasesOf(route),
        auth: this.authOf(route),
        rateLimit: limitOf(route.options),
      };
    });
    const router = `router.${settingsOf(this).fissionNamespace}`;
    return hcl`jsonencode(${{ router, routes: [...routes, ...closed.map(shapeOf)] }})`;
  }

  private plan(): DynamicFields<GatePlan> {
    const asking = guardedRoutesOf(this).filter(({ options }) => options.auth);
    const sealed = [...this.routes.keys()].flatMap((route) =>
      route.functions.filter((fn) => asking.some((other) => shareFunction({ functions: [fn] }, other))),
    );
    return {
      host: this.first.host,
      functions: [...new Set(sealed.map(({ name }) => name))],
      routes: this.served.map(([{ path, isPrefix, methods, options, functions }, inner]) => ({
        functions: functions.map(({ name }) => name),
        ...{ path, isPrefix, methods: [...methods], hasAuth: options.auth !== undefined },
        inner: { name: inner.name, spec: inner.matching() },
      })),
    };
  }
}
