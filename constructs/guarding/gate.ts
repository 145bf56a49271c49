/** The library's function that checks the calls of one stack's guarded routes, for one namespace and host. */
import { Construct } from "constructs";
import { sha256Hex } from "../../src/base/bytes";
import { HEALTH_PATH, type Hiding, KEYS_FOLDER, TABLE_VARIABLE } from "../../src/contracts/front-door";
import { DEFAULTS } from "../../src/fission/defaults";
import { GATE_ANNOTATION } from "../../src/fission/labels";
import { type DynamicFields, Expression, hcl, isDynamic, isToken } from "../../src/terraform/expression";
import { type TerraformResource, Token } from "../../src/terraform/framework";
import { perTarget } from "../../src/terraform/target";
import { strict } from "../checks/check";
import { commonShape } from "../checks/common-props";
import { Environment } from "../environment";
import { Executor } from "../executor";
import { needChartFeature } from "../installing/needs";
import type { CommonProps } from "../interfaces/common";
import type { ICallable } from "../interfaces/function";
import type { ConfigSource } from "../interfaces/resources";
import { OwnedObject } from "../object";
import type { DeclaredRoute, PrivateGate, DeclaredPrivateRoute } from "../routing/declared-routes";
import { addSettings, settingsOf } from "../scopes/settings";
import { codeWorkload } from "../workloads/code-workload";
import { helperEnvironments } from "../workloads/handler-description";
import { helperCode, helperRuntime, sharedNameFor } from "../workloads/helpers";
import { nameOf } from "../workloads/secret-variables";
import { servingManifest } from "../workloads/serving";
import { addHiding, hidesByHost } from "./hiding";
import { type Destination, InnerRoute } from "./inner-route";
import { type Guarded, planOf, tableOf } from "./table";

/** The inner route has the function's own limit. */
const TIMEOUT_SECONDS = 7 * 86_400;

const schema = strict<CommonProps>(commonShape());
const gates = perTarget(() => new Map<string, Gate>());

/** What a gate is for. `user` is what first needs it. */
interface Post {
  readonly user: OwnedObject;
  readonly namespace: string;
  readonly host: string;
}

function nameFor({ user, host }: Post): string {
  const start = sharedNameFor(user, "gate");
  return host ? `${start}-${sha256Hex(isToken(host) ? user.node.path : host).slice(0, 6)}` : start;
}

/** Beside the stack's own constructs, since it is no one route's, and with the settings of the first. */
function scopeFor({ user }: Post): Construct {
  const { stack } = user.target;
  let number = 1;
  const id = (): string => (number === 1 ? "gate" : `gate-${number}`);
  while (stack.node.tryFindChild(`fission-${id()}`)) number++;
  const scope = new Construct(stack, `fission-${id()}`);
  addSettings(scope, settingsOf(user));
  return scope;
}

export class Gate extends OwnedObject {
  /** A caller chooses the forwarded host, so a gate cannot tell hosts apart, and each has its own. */
  static at(post: Post): Gate {
    const known = gates(post.user.target);
    const key = JSON.stringify([post.namespace, post.host]);
    if (!known.has(key)) known.set(key, new Gate(post));
    needChartFeature(post.user, hidesByHost(post.user) ? "gateByHost" : "gate");
    return known.get(key)!;
  }

  /** It needs no row in the table, so an old route works for as long as its caller's old pods use it. */
  static addPrivate({ caller, callee }: DeclaredPrivateRoute): PrivateGate {
    const gate = Gate.at({ user: caller, namespace: callee.namespace, host: "" });
    gate.callees.push(callee);
    gate.outlast([callee]);
    return { gate, hiding: gate.privateHiding! };
  }

  readonly resource: TerraformResource;
  private readonly environment: Environment;
  private readonly routes = new Map<DeclaredRoute, InnerRoute>();
  /** As they were given, since a resource's name is another token each time. */
  private readonly secrets: ConfigSource[] = [];
  /** Of its private routes. */
  private readonly callees: ICallable[] = [];
  private readonly privateHiding?: DynamicFields<Hiding>;
  private readonly timeouts = new Set<number>([DEFAULTS.terminationGraceSeconds]);

  private constructor(private readonly first: Post) {
    const place = {
      name: nameFor(first),
      namespace: first.namespace,
      annotations: { [GATE_ANNOTATION]: "true" },
    };
    super(scopeFor(first), "Function", { kind: "Function", schema }, place);
    if (!first.host) this.privateHiding = addHiding(this, () => this.name);
    const table = Token.asString(new Expression((context) => tableOf(this.guarded).toCode(context)));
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
    const serving = { workload: codeWorkload(this, options, options), options, gate: () => planOf(this.guarded) };
    this.resource = this.addManifest(servingManifest(this, serving, (...uses) => this.describe(...uses))).resource;
    // Its pods take up new rules only with the Function, whose own check tries them.
    this.environment.definition.checkWith(this, false);
  }

  private get guarded(): Guarded {
    const served = [...this.routes].filter(([{ trigger }]) => trigger.enabled !== false);
    const { callees, privateHiding } = this;
    return {
      gate: this,
      host: this.first.host,
      served,
      callees,
      privateHiding,
      folderOf: (secret) => this.folderOf(secret),
    };
  }

  add(route: DeclaredRoute, destination: Destination): InnerRoute {
    this.outlast(route.functions);
    const inner = new InnerRoute(route, this.name, destination);
    this.routes.set(route, inner);
    const { rule } = route.options.auth ?? {};
    if (rule?.type === "apiKey") this.mount(rule.options.secret);
    return inner;
  }

  /** A deploy that changes the gate must not end a call that its function would let run. */
  private outlast(functions: readonly ICallable[]): void {
    for (const { timeoutSeconds } of functions) if (timeoutSeconds) this.timeouts.add(timeoutSeconds);
    const all = [...this.timeouts];
    this.environment.patch(
      "spec.terminationGracePeriod",
      isDynamic(all) ? Token.asNumber(hcl`max(${all}...)`) : Math.max(...all),
    );
  }

  /** A Secret in `secrets` is copied once, and Fission overlooks one that is deleted or made anew. */
  private mount(secret: ConfigSource): void {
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
      volumes: this.secrets.map((each, index) => ({
        name: nameAt(index),
        secret: { secretName: nameOf(each), optional: true },
      })),
    });
  }

  private folderOf(secret: ConfigSource): string {
    return `${KEYS_FOLDER}/${this.secrets.indexOf(secret)}`;
  }
}
