import { messageOf } from "../../../base/user-error";
import type { ObjectRef, Stored } from "../../../cluster/api/objects";
import { executorOf } from "../../../fission/components/workloads";
import { DEFAULTS } from "../../../fission/defaults";
import type { Context } from "../../context";
import { keyOf } from "../../control-plane/objects";
import type { Change } from "../../control-plane/store";
import { findHostRuntime } from "../../hosts/runtimes";
import { roundTripFunction } from "../admission/round-trip";
import { type Deployments, wantsRestart } from "../deployments";
import type { Tenancy } from "../tenancy";
import { EnvironmentPools } from "./environment-pools";
import { FunctionDeployment } from "./function-deployment";
import { type FunctionPod, type FunctionPods, MissingPackageError, type PodTemplate } from "./function-pods";
import { hasDeployment, limitsOf } from "./limits";
import type { LoadReports } from "./load-reports";
import { type Lease, Replicas } from "./replicas";

type Fn = Stored<"Function">;

const FINALIZER = "fission.io/function-cleanup";

/** Above this many function processes, a cold start stops the one that has been idle longest. */
const PROCESS_BUDGET = 32;

interface Deployed {
  fn: Fn;
  readonly replicas: Replicas;
  calledAt: number;
  /** Absent for a pooled function. */
  deployment?: FunctionDeployment;
}

/** Fission's executors: which changes reach running processes, and which do not. */
export class ExecutorStandIn {
  private readonly deployed = new Map<string, Deployed>();
  private readonly pools: EnvironmentPools;

  constructor(
    private readonly context: Context,
    private readonly pods: FunctionPods,
    private readonly deployments: Deployments,
    private readonly tenancy: Tenancy,
    private readonly reports: LoadReports,
  ) {
    const { store, release } = context;
    this.pools = new EnvironmentPools(context, pods.node, deployments, tenancy, (environment) =>
      this.onPoolReplaced(environment),
    );
    store.on("Function", (change) => this.onFunction(change));
    store.on("Environment", (change) => this.onEnvironment(change));
    store.on("Deployment", (change) => {
      if (change.type === "MODIFIED" && wantsRestart(change.object) && !wantsRestart(change.previous))
        this.deployed.get(change.object.metadata.labels?.functionUid ?? "")?.deployment?.restart();
    });
    store.on("Secret", (change) => this.onConfiguration("secrets", change));
    store.on("ConfigMap", (change) => this.onConfiguration("configmaps", change));
    if (release.has("reconcilers")) tenancy.onChange(store.reconcile("Function", (fn) => this.keepFinalizer(fn)));
  }

  /** Fission loads a pooled function from the router's copy, which can be an earlier one. */
  async acquire({ metadata, spec }: Fn): Promise<Lease> {
    const deployed = this.deployed.get(metadata.uid);
    if (!deployed) throw new Error(`function ${metadata.name} does not exist`);
    const code = { name: "", ...spec.package.packageref };
    const isEarlier = metadata.generation !== deployed.fn.metadata.generation;
    if (isEarlier && !deployed.deployment && !this.context.store.get("Package", code))
      throw new MissingPackageError(code.name);
    deployed.calledAt = Date.now();
    return deployed.replicas.acquire();
  }

  hangUp({ metadata }: Fn): void {
    this.deployed.get(metadata.uid)?.replicas.hangUp();
  }

  knows({ metadata }: Fn): boolean {
    return this.deployed.has(metadata.uid);
  }

  /** Makes the function's Deployment, or loads it into a pod of its pool. A pooled one need not be stored. */
  async start(fn: Fn, signal: AbortSignal): Promise<void> {
    this.checkServed(fn);
    const deployment = this.deployed.get(fn.metadata.uid)?.deployment;
    if (deployment) return deployment.start(fn);
    const tryOut = async (): Promise<FunctionPod> => this.pods.tryOut(await this.takeFromPool(fn), signal);
    const pod = await this.reports.around(fn, tryOut).catch((error: unknown) => {
      if (fn.spec.onceOnly && !this.context.release.has("functionServices")) this.crash();
      throw error;
    });
    const timer = setTimeout(() => void pod.stop(), 1000 * DEFAULTS.idleTimeoutSeconds).unref();
    void pod.leaving.then(() => pod.stop()).then(() => clearTimeout(timer));
    await pod.shown;
  }

  /** Retires the processes of every Function that uses the Package. */
  recycleUsersOf(pkg: ObjectRef): void {
    for (const { replicas } of this.usersOf(pkg)) replicas.recycle();
  }

  /** Starts the user of the Package that was called last, so that it answers sooner or says why it cannot. */
  preload(pkg: ObjectRef): void {
    const [latest] = this.usersOf(pkg).sort((a, b) => b.calledAt - a.calledAt);
    // A failure is already in the function's log.
    latest?.replicas.acquire().then(
      (lease) => lease.release(),
      () => {},
    );
  }

  private usersOf(pkg: ObjectRef): Deployed[] {
    return [...this.deployed.values()].filter(
      ({ fn }) => keyOf({ name: "", ...fn.spec.package.packageref }) === keyOf(pkg),
    );
  }

  private onFunction(change: Change<"Function">): void {
    const { release, store } = this.context;
    const fn = change.object;
    const { uid, generation, deletionTimestamp } = fn.metadata;
    const deployed = this.deployed.get(uid);
    if (change.type === "DELETED" || deletionTimestamp) {
      this.deployed.delete(uid);
      deployed?.deployment?.remove();
      return deployed?.replicas.recycle();
    }
    if (!deployed) {
      const replicas = new Replicas(
        () => this.reports.around(added.fn, () => this.launch(added)),
        () => limitsOf(this.context, added.fn),
      );
      const added: Deployed = { fn, replicas, calledAt: 0 };
      this.deployed.set(uid, added);
      return this.assign(added);
    }
    const previous = deployed.fn;
    deployed.fn = fn;
    if (previous.metadata.generation === generation && release.has("reconcilers")) return;
    if (executorOf(previous) !== executorOf(fn)) return this.assign(deployed);
    if (deployed.deployment) return deployed.deployment.update(fn);
    // From 1.26 the router finds pods by the function's name, and only those of its present Environment are removed.
    const current = store.get("Environment", fn.spec.environment)?.metadata.uid;
    deployed.replicas.recycle(({ environmentUid }) => release.has("functionServices") && environmentUid !== current);
  }

  /** Hands the function to the executor that it names. */
  private assign(deployed: Deployed): void {
    const { fn, replicas } = deployed;
    replicas.recycle();
    deployed.deployment?.remove();
    deployed.deployment = hasDeployment(fn)
      ? new FunctionDeployment(this.context, this.deployments, replicas, fn)
      : undefined;
    if (this.tenancy.serves("executor", fn.metadata.namespace)) deployed.deployment?.create();
  }

  private onEnvironment({ type, object }: Change<"Environment">): void {
    if (type === "DELETED") return;
    const runtime = findHostRuntime(object.spec.runtime.image);
    if (runtime) this.pods.hosts.warm(runtime);
    for (const { fn, deployment } of this.deployed.values()) {
      if (keyOf(fn.spec.environment) === keyOf(object.metadata)) deployment?.followImage(object);
    }
  }

  private onPoolReplaced({ metadata }: Stored<"Environment">): void {
    const isOfPool = ({ environmentUid }: FunctionPod): boolean => environmentUid === metadata.uid;
    for (const { fn, replicas, deployment } of this.deployed.values()) {
      if (deployment) continue;
      if (keyOf(fn.spec.environment) === keyOf(metadata)) replicas.recycle((pod) => !isOfPool(pod));
      else replicas.retireWhere(isOfPool);
    }
  }

  /** Only an update counts, and only of an object that the Function lists. */
  private onConfiguration(field: "secrets" | "configmaps", change: Change<"Secret"> | Change<"ConfigMap">): void {
    if (change.type !== "MODIFIED") return;
    const key = keyOf(change.object.metadata);
    for (const { fn, replicas, deployment } of this.deployed.values()) {
      if (!fn.spec[field]?.some((reference) => keyOf(reference) === key)) continue;
      if (deployment) deployment.restart();
      else replicas.recycle();
    }
  }

  /** Before 1.26 a `onceOnly` function that fails to load does this. The next executor removes all of this one's pods. */
  private crash(): void {
    this.context.log("The executor has crashed, as Fission's would.");
    for (const { replicas } of this.deployed.values()) replicas.recycle();
  }

  private checkServed(fn: Fn): void {
    if (!executorOf(fn)) throw new Error("its ExecutorType is empty");
    if (!this.tenancy.serves("executor", fn.metadata.namespace)) throw new Error("its namespace is not served");
  }

  private async takeFromPool(fn: Fn): Promise<PodTemplate> {
    const environment = this.context.store.get("Environment", fn.spec.environment);
    if (!environment) throw new Error(`environment ${fn.spec.environment.name} does not exist`);
    return { fn, ...(await this.pools.take(environment)) };
  }

  private async launch({ fn, deployment }: Deployed): Promise<FunctionPod> {
    try {
      this.checkServed(fn);
      const template = await (deployment ? deployment.nextPod() : this.takeFromPool(fn));
      this.makeRoom();
      const pod = await this.pods.launch(template);
      deployment?.noteLoad("done");
      return pod;
    } catch (error) {
      deployment?.noteLoad("failed");
      if (!this.context.stopping.aborted) this.pods.log(fn, `Cannot start: ${messageOf(error)}`);
      throw error;
    }
  }

  private makeRoom(): void {
    const idle = [...this.deployed.values()]
      .flatMap(({ replicas }) => replicas.idle())
      .sort((a, b) => a.since - b.since);
    for (const { stop } of idle.slice(0, Math.max(0, this.pods.count + 1 - PROCESS_BUDGET))) stop();
  }

  private async keepFinalizer(fn: Fn): Promise<void> {
    const { api, store } = this.context;
    const { namespace, deletionTimestamp, finalizers = [] } = fn.metadata;
    const isSettled = finalizers.includes(FINALIZER) === !deletionTimestamp;
    const isTerminating = store.get("Namespace", { name: namespace })?.metadata.deletionTimestamp;
    if (isSettled || !(this.tenancy.serves("executor", namespace) || (isTerminating && deletionTimestamp))) return;
    const kept = deletionTimestamp ? finalizers.filter((name) => name !== FINALIZER) : [...finalizers, FINALIZER];
    await api.replace("Function", roundTripFunction({ ...fn, metadata: { ...fn.metadata, finalizers: kept } }));
  }
}
