import { isDeepStrictEqual } from "node:util";
import type { V2MetricSpec } from "@kubernetes/client-node";
import pLimit from "p-limit";
import { ignoring } from "../../../cluster/api/errors";
import type { ObjectRef, Stored } from "../../../cluster/api/objects";
import { executorOf, functionSelector } from "../../../fission/components/workloads";
import type { Context } from "../../context";
import { ownedBy } from "../../control-plane/objects";
import { containerCommand } from "../../hosts/runtimes";
import { resolveVariables, type Variables } from "../../node/variables";
import { roundTripFunction } from "../admission/round-trip";
import { containersOf, type Deployments } from "../deployments";
import { snapshotVariables, variablesOf } from "./environment-pools";
import type { PodTemplate } from "./function-pods";
import { keepsWarm } from "./limits";
import type { Replicas } from "./replicas";

type Fn = Stored<"Function">;
type Template = Omit<PodTemplate, "variables">;

/** The only fields whose change updates the Deployment. */
function rolloutFields(fn: Fn): unknown[] {
  const { environment, package: code, secrets, configmaps, podspec } = roundTripFunction(fn).spec;
  return [environment, code, secrets, configmaps, executorOf(fn) === "container" && podspec];
}

/** The Deployment and the autoscaler of a newdeploy or container Function, which Fission's executor often fails to update. */
export class FunctionDeployment {
  private readonly inTurn = pLimit(1);
  private readonly address: ObjectRef;
  /** The Function that was last acted on in full. Each change is measured from it. */
  private settled: Fn;
  private template?: Template;
  /** What the pod that Fission starts at once has read. Its process starts only when it is called. */
  private warmVariables?: Variables;
  /** Fission goes on making a Deployment until a pod is ready. Meanwhile it overlooks updates. */
  private firstLoad?: "done" | "failed";

  constructor(
    private readonly context: Context,
    private readonly deployments: Deployments,
    private readonly replicas: Replicas,
    private latest: Fn,
  ) {
    const { name, namespace, uid } = latest.metadata;
    this.address = { name: `${executorOf(latest)}-${name}-${uid.slice(0, 8)}`, namespace };
    this.settled = latest;
  }

  create(): void {
    // A call makes it, if its Environment is not there yet.
    this.inTurn(() => this.make(this.latest)).catch(() => {});
  }

  /** Makes the Deployment if there is none. A container is started too, since that is all the loading that it has. */
  async start(fn: Fn): Promise<void> {
    let starting: Promise<void> | undefined;
    await this.inTurn(async () => {
      if (!(await this.context.api.get("Deployment", this.address))) await this.remake(fn);
      if (executorOf(fn) !== "container" || !this.template) return;
      containerCommand(fn.spec);
      await this.write(this.template, () => (starting = this.replicas.acquire().then((lease) => lease.release())));
    });
    await starting;
  }

  async nextPod(): Promise<PodTemplate> {
    if (!this.template) await this.inTurn(() => (this.template ? undefined : this.make(this.latest)));
    const template = this.template;
    if (!template) throw new Error("the API server refused its Deployment");
    const { fn, environment } = template;
    const variables =
      this.warmVariables ??
      (environment
        ? variablesOf(this.context, environment)
        : resolveVariables(this.context.store, fn.metadata, containersOf(template)[0]!));
    this.warmVariables = undefined;
    return { ...template, variables };
  }

  noteLoad(outcome: "done" | "failed"): void {
    if (this.firstLoad !== "done") this.firstLoad = outcome;
  }

  update(fn: Fn): void {
    this.latest = fn;
    this.later(async () => {
      if (!this.template || this.firstLoad === "failed" || !(await this.updateAutoscaler(fn))) return;
      const isSame = isDeepStrictEqual(rolloutFields(this.settled), rolloutFields(fn));
      if (isSame || (await this.write(await this.templateOf(fn)))) this.settled = fn;
    });
  }

  /** Of an Environment's changes, only a new image reaches a Deployment. */
  followImage(environment: Stored<"Environment">): void {
    this.later(async () => {
      const image = this.template?.environment?.spec.runtime.image;
      if (image && image !== environment.spec.runtime.image) await this.write({ fn: this.latest, environment });
    });
  }

  restart(): void {
    this.later(() => this.template && this.write(this.template));
  }

  remove(): void {
    const { api } = this.context;
    this.later(() =>
      Promise.all([api.delete("HorizontalPodAutoscaler", this.address), api.delete("Deployment", this.address)]),
    );
  }

  private later(work: () => unknown): void {
    this.inTurn(work).catch((error: unknown) => this.context.store.report(`Deployment ${this.address.name}`, error));
  }

  private async templateOf(fn: Fn): Promise<Template> {
    if (executorOf(fn) === "container") return { fn };
    const environment = await this.context.api.get("Environment", fn.spec.environment);
    if (!environment) throw new Error(`environment ${fn.spec.environment.name} does not exist`);
    return { fn, environment };
  }

  /** A request that finds the first making still open shares its failure. */
  private async remake(fn: Fn): Promise<void> {
    const wasOpen = this.firstLoad === "failed";
    this.firstLoad = undefined;
    if (wasOpen) throw new Error(`key '${fn.metadata.uid}' not found`);
    await this.make(fn);
  }

  private async make(fn: Fn): Promise<void> {
    const { api } = this.context;
    const template = await this.templateOf(fn);
    // With none before it, there is nothing to roll.
    const rollOut = this.template ? undefined : () => {};
    if (!(await this.write(template, rollOut))) {
      // One that an earlier run of the cluster left.
      await api.delete("Deployment", this.address);
      await this.write(template, rollOut);
    }
    const { MinScale, MaxScale, TargetCPUPercent, hpaMetrics = [] } = fn.spec.InvokeStrategy.ExecutionStrategy;
    const cpu = {
      type: "Resource",
      resource: { name: "cpu", target: { type: "Utilization", averageUtilization: TargetCPUPercent } },
    };
    const spec = {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: this.address.name },
      minReplicas: MinScale || 1,
      maxReplicas: MaxScale || MinScale || 1,
      metrics: [...(hpaMetrics as V2MetricSpec[]), ...(TargetCPUPercent ? [cpu] : [])],
    };
    const metadata = {
      ...this.address,
      labels: functionSelector(fn, template.environment),
      ownerReferences: ownedBy("Function", fn),
    };
    await api.put("HorizontalPodAutoscaler", { metadata, spec }).catch(ignoring("forbidden", "invalid"));
  }

  /** False if it is refused, as for a MinScale of 0. A new TargetCPUPercent is overlooked. */
  private async updateAutoscaler(fn: Fn): Promise<boolean> {
    const fields = ({ spec }: Fn): Record<string, unknown> => {
      const { MinScale = 0, MaxScale = 0, hpaMetrics = null } = spec.InvokeStrategy.ExecutionStrategy;
      return { minReplicas: MinScale, maxReplicas: MaxScale, metrics: hpaMetrics };
    };
    const before = fields(this.settled);
    const changes = Object.entries(fields(fn)).filter(([key, value]) => !isDeepStrictEqual(value, before[key]));
    if (changes.length === 0) return true;
    const patching = this.context.api.patch("HorizontalPodAutoscaler", this.address, {
      spec: Object.fromEntries(changes),
    });
    return (await patching.catch(ignoring("not-found", "invalid"))) !== undefined;
  }

  /** False if it is refused, as when the labels or the Environment would change its selector. */
  private write(
    template: Template,
    rollOut: () => Promise<void> | void = () => this.replicas.roll(),
  ): Promise<boolean> {
    const { fn, environment } = template;
    const description = {
      ...this.address,
      labels: functionSelector(fn, environment),
      ownerReferences: ownedBy("Function", fn),
      replicas: fn.spec.InvokeStrategy.ExecutionStrategy.MinScale || 1,
      containers: containersOf(template),
    };
    return this.deployments.write(description, () => {
      this.template = template;
      this.warmVariables = environment && keepsWarm(fn) ? snapshotVariables(this.context, environment) : undefined;
      return rollOut();
    });
  }
}
