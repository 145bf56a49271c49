/**
 * Terraform points a route at its gate last, and new code may count on the gate from its first call. So before any
 * rollout or move, a copy of the planned gate takes the routes that are about to be protected. `serve` hands them on.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { sha256Hex } from "../../base/bytes";
import { ignoring } from "../../cluster/api/errors";
import type { Metadata, Stored } from "../../cluster/api/objects";
import type { CheckInput, FunctionCheck, GatePlan } from "../../contracts/step-inputs";
import { isPrivateRoute } from "../../fission/events/private-urls";
import { protectionOf } from "../../fission/events/protection";
import { routeOf } from "../../fission/events/routes";
import { INNER_ANNOTATION, LABELS, STATE_ANNOTATION } from "../../fission/labels";
import { shorten } from "../../fission/names";
import { unsplit } from "../../fission/split-routes";
import { functionsOf } from "../../fission/triggers";
import { plannedEnvironmentOf } from "../../shipping/check/planned";
import { environmentCopy, functionCopy } from "../../shipping/copies";
import { type Finding, findingFor } from "../../shipping/findings";
import type { LiveObjects } from "../../shipping/live-objects";
import { rollOutDeployment } from "../../shipping/serving/deployment";
import { ROUTER_LAG_MS } from "../../shipping/serving/routes";
import { copyNameOf, ensureCopy } from "../bridge/ensure";
import { Journal } from "../journal";
import { ifAble } from "../run";
import { withPackages } from "./packages";

type Live = Stored<"HTTPTrigger">;
type Planned = GatePlan["routes"][number];
type GateCheck = FunctionCheck & { readonly gate: GatePlan };

class Lock {
  constructor(
    private readonly live: LiveObjects,
    private readonly input: CheckInput,
    private readonly item: GateCheck,
    /** The stack's, with the inner ones. */
    private readonly routes: readonly Live[],
    private readonly journal: Journal,
  ) {}

  /** `others` are the hosts of the stack's other gates. */
  async close(others: readonly string[]): Promise<void> {
    const exposed = this.exposed(others);
    const called = this.called();
    if (exposed.length + called.length === 0) return;
    const [name] = await Promise.all([
      this.startGate(),
      ...exposed.map((route) => this.copyInnerRoute(route)),
      ...called.map((route) => this.hidePrivateRoute(route)),
    ]);
    const spec = { functionref: { type: "name", name, functionweights: null }, invocationMode: null };
    for (const { metadata } of [...exposed, ...called])
      await this.live.cluster.patch("HTTPTrigger", metadata, { spec }).catch(ignoring("not-found"));
    await sleep(ROUTER_LAG_MS);
  }

  private plannedFor({ spec }: Live): Planned | undefined {
    const { host, path, isPrefix, methods } = routeOf(spec);
    const { gate } = this.item;
    const isAlike = (each: Planned): boolean =>
      each.path === path && each.isPrefix === isPrefix && each.methods.some((method) => methods.includes(method));
    return host === gate.host ? gate.routes.find(isAlike) : undefined;
  }

  /** The routes by which a caller could reach the new code on terms that it does not expect. */
  private exposed(others: readonly string[]): Live[] {
    const { gate } = this.item;
    const routes = this.routes.filter(({ spec }) => !isPrivateRoute(spec) && !others.includes(spec.host ?? ""));
    const asks = ({ metadata }: Live): boolean => protectionOf(metadata)?.auth !== undefined;
    const settled = routes.filter(asks).map((route) => this.plannedFor(route));
    const tightened = gate.routes
      .filter((each) => each.hasAuth && !settled.includes(each))
      .flatMap((each) => each.functions);
    return routes.filter((route) => {
      if (functionsOf(route.spec.functionref).some((name) => gate.functions.includes(name))) return true;
      const planned = this.plannedFor(route);
      // One that is to be opened stays shut until the deploy has got that far.
      return planned?.functions.some((name) => tightened.includes(name)) && (planned.hasAuth || !asks(route));
    });
  }

  /** The private routes that lead straight to a function which is to be behind the gate. */
  private called(): Live[] {
    const { gate } = this.item;
    return this.routes.filter(
      ({ metadata, spec }) =>
        gate.private &&
        isPrivateRoute(spec) &&
        !metadata.annotations?.[INNER_ANNOTATION] &&
        functionsOf(spec.functionref).some((name) => gate.functions.includes(name)),
    );
  }

  private async hidePrivateRoute({ metadata, spec }: Live): Promise<void> {
    const { host, prefix } = this.item.gate.private!;
    await ensureCopy(this.live, this.journal, "HTTPTrigger", {
      metadata: this.copyOf(metadata.name, `${copyNameOf(metadata)}-inner`, { [INNER_ANNOTATION]: this.item.name }),
      spec: { ...spec, ...(host ? { host } : { prefix: prefix! + spec.prefix }) },
    });
  }

  private copyOf(original: string, name: string, annotations: Record<string, string> = {}): Metadata {
    const marks = { ...annotations, [STATE_ANNOTATION]: this.input.state };
    return { name, namespace: this.item.namespace, labels: { [LABELS.bridge]: original }, annotations: marks };
  }

  /** It leads to the code that answers now. A route that the stack no longer has gets none, and so answers 404. */
  private async copyInnerRoute(route: Live): Promise<void> {
    const { inner } = this.plannedFor(route) ?? {};
    const named = (name?: string): Live | undefined => this.routes.find(({ metadata }) => metadata.name === name);
    if (!inner || named(inner.name)) return;
    const { functionref } = (named(protectionOf(route.metadata)?.inner) ?? route).spec;
    await ensureCopy(this.live, this.journal, "HTTPTrigger", {
      metadata: this.copyOf(inner.name, `${inner.name}-bridge`, { [INNER_ANNOTATION]: this.item.name }),
      spec: { ...inner.spec, functionref: unsplit(functionref) },
    });
  }

  private async startGate(): Promise<string> {
    const { live, journal } = this;
    const [item = this.item] = await withPackages(live.cluster, [this.item]);
    const { path, namespace } = item;
    const environment = await plannedEnvironmentOf(live, this.input, item);
    // A copy from a deploy that failed may have other rules.
    const name = `${shorten(item.name, 26)}-bridge-${sha256Hex(JSON.stringify([item.spec, environment])).slice(0, 8)}`;
    const metadata = this.copyOf(item.name, name);
    if (environment)
      await ensureCopy(live, journal, "Environment", { ...environmentCopy(environment, name, {}), metadata });
    const spec = environment ? { ...item.spec, environment: { name, namespace } } : item.spec;
    const copy = await ensureCopy(live, journal, "Function", {
      ...functionCopy({ metadata, spec }, name, {}),
      metadata,
    });
    await rollOutDeployment(await live.fission(item), copy, { path, waits: true });
    return name;
  }
}

export async function lockRoutes(live: LiveObjects, input: CheckInput): Promise<Finding[]> {
  const gates = Object.values(input.items).filter((item): item is GateCheck => item.kind === "Function" && !!item.gate);
  const locks = gates.map(async (item) => {
    const { namespace, path } = item;
    const lock = async (): Promise<void> => {
      const journal = await live.once(["journal"], () => Journal.read(live.cluster, input));
      const routes = (await live.list("HTTPTrigger", namespace)).filter(({ metadata }) => journal.isOwn(metadata));
      const others = gates
        .filter((other) => other !== item && other.namespace === namespace)
        .map(({ gate }) => gate.host);
      await new Lock(live, input, item, routes, journal).close(others);
    };
    return ifAble(item.whenUnable, lock).then(
      (): Finding[] => [],
      (error: unknown) => [findingFor(path)(error)],
    );
  });
  return (await Promise.all(locks)).flat();
}
