/** The library's function that checks the calls of one stack's guarded routes, for one namespace and host. */
import { Construct } from "constructs";
import { sha256Hex } from "../../src/base/bytes";
import { HEALTH_PATH, KEYS_FOLDER, TABLE_VARIABLE } from "../../src/contracts/front-door";
import { GATE_ANNOTATION } from "../../src/fission/labels";
import { Expression, isToken } from "../../src/terraform/expression";
import { type TerraformResource, Token } from "../../src/terraform/framework";
import { perTarget } from "../../src/terraform/target";
import { strict } from "../checks/check";
import { commonShape } from "../checks/common-props";
import { Environment } from "../environment";
import { Executor } from "../executor";
import { needChartFeature } from "../installing/needs";
import type { CommonProps } from "../interfaces/common";
import type { ConfigSource } from "../interfaces/resources";
import { OwnedObject } from "../object";
import type { DeclaredRoute } from "../routing/declared-routes";
import { addSettings, releaseOf, settingsOf } from "../scopes/settings";
import { codeWorkload } from "../workloads/code-workload";
import { helperEnvironments } from "../workloads/handler-description";
import { helperCode, helperRuntime, sharedNameFor } from "../workloads/helpers";
import { nameOf } from "../workloads/secret-variables";
import { servingManifest } from "../workloads/serving";
import { type Destination, InnerRoute } from "./inner-route";
import { type Guarded, planOf, tableOf } from "./table";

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
  /** As they were given, since a resource's name is another token each time. */
  private readonly secrets: ConfigSource[] = [];

  private constructor(private readonly first: DeclaredRoute) {
    const place = {
      name: nameFor(first),
      namespace: first.trigger.namespace,
      annotations: { [GATE_ANNOTATION]: "true" },
    };
    super(scopeFor(first), "Function", { kind: "Function", schema }, place);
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
    return { gate: this, host: this.first.host, served, folderOf: (secret) => this.folderOf(secret) };
  }

  add(route: DeclaredRoute, destination: Destination): InnerRoute {
    const isByHost = releaseOf(route.trigger).has("routePrecedence");
    needChartFeature(route.trigger, isByHost ? "gateByHost" : "gate");
    const inner = new InnerRoute(route, this.name, destination);
    this.routes.set(route, inner);
    const { rule } = route.options.auth ?? {};
    if (rule?.type === "apiKey") this.mount(rule.options.secret);
    return inner;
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
