import { isDeepStrictEqual } from "node:util";
import { atLeast } from "../../fission/versions";
import type { Context } from "../context";
import { keyOf, type Address, type Stored } from "../control-plane/objects";
import type { Change } from "../control-plane/store";
import { findRuntime } from "../hosts/runtimes";
import { messageOf } from "../log";
import type { Variables } from "../node/variables";
import { EnvironmentPools, replacesPods, snapshotVariables, variablesOf } from "./environment-pools";
import type { FunctionPods } from "./function-pods";
import type { Host } from "./host-pool";
import { roundTripFunction } from "./round-trip";
import type { Tenancy } from "./tenancy";
import { Workload, type Lease, type Limits } from "./workload";

type Fn = Stored<"Function">;

const FINALIZER = "fission.io/function-cleanup";

/** Above this many function processes, a cold start stops the one that has been idle longest. */
const PROCESS_BUDGET = 32;

interface Deployed {
  fn: Fn;
  readonly workload: Workload;
  calledAt: number;
  /** For newdeploy: the Environment as it was at the last rollout, and the variables of a pod that is always up. */
  rolledOut?: { readonly environment: Stored<"Environment">; readonly variables?: Variables };
}

function isNewDeploy({ spec }: Fn): boolean {
  return spec.InvokeStrategy.ExecutionStrategy.ExecutorType === "newdeploy";
}

function keepsWarm(fn: Fn): boolean {
  return Boolean(isNewDeploy(fn) ? fn.spec.InvokeStrategy.ExecutionStrategy.MinScale : fn.spec.retainPods);
}

/** The only fields whose change rolls a newdeploy Function. */
function rolloutFields(fn: Fn): unknown[] {
  const { environment, package: code, secrets, configmaps } = roundTripFunction(fn).spec;
  return [environment, code, secrets, configmaps];
}

/** Fission's poolmgr and newdeploy executors: which changes reach running processes, and which do not. */
export class Executor {
  private readonly deployed = new Map<string, Deployed>();
  private readonly pools: EnvironmentPools;

  constructor(
    private readonly context: Context,
    private readonly pods: FunctionPods,
    private readonly tenancy: Tenancy,
  ) {
    const { store, version } = context;
    this.pools = new EnvironmentPools(context);
    store.on("Function", (change) => this.onFunction(change));
    store.on("Environment", (change) => this.onEnvironment(change));
    store.on("Secret", (change) => this.onConfiguration("secrets", change));
    store.on("ConfigMap", (change) => this.onConfiguration("configmaps", change));
    if (atLeast(version, "1.25")) tenancy.onChange(store.reconcile("Function", (fn) => this.keepFinalizer(fn)));
  }

  async acquire({ metadata }: Fn): Promise<Lease> {
    const deployed = this.deployed.get(metadata.uid);
    if (!deployed) throw new Error(`function ${metadata.name} does not exist`);
    deployed.calledAt = Date.now();
    return deployed.workload.acquire();
  }

  /** Retires the processes of every Function that uses the Package. */
  recycleUsersOf(pkg: Address): void {
    for (const { workload } of this.usersOf(pkg)) workload.recycle();
  }

  /** Starts the user of the Package that was called last, so that it answers sooner or says why it cannot. */
  preload(pkg: Address): void {
    const [latest] = this.usersOf(pkg).sort((a, b) => b.calledAt - a.calledAt);
    // A failure is already in the function's log.
    latest?.workload.acquire().then(
      (lease) => lease.release(),
      () => {},
    );
  }

  private usersOf(pkg: Address): Deployed[] {
    return [...this.deployed.values()].filter(
      ({ fn }) => keyOf({ name: "", ...fn.spec.package.packageref }) === keyOf(pkg),
    );
  }

  private onFunction(change: Change<"Function">): void {
    const fn = change.object;
    const { uid, generation, deletionTimestamp } = fn.metadata;
    const deployed = this.deployed.get(uid);
    if (change.type === "DELETED" || deletionTimestamp) {
      this.deployed.delete(uid);
      deployed?.workload.recycle();
    } else if (!deployed) {
      const workload = new Workload(
        () => this.launch(added),
        () => this.limitsOf(added.fn),
      );
      const added: Deployed = { fn, workload, calledAt: 0 };
      this.deployed.set(uid, added);
      this.rollOut(added);
    } else {
      const previous = deployed.fn;
      deployed.fn = fn;
      const isChanged =
        isNewDeploy(previous) && isNewDeploy(fn)
          ? !isDeepStrictEqual(rolloutFields(previous), rolloutFields(fn))
          : previous.metadata.generation !== generation || !atLeast(this.context.version, "1.25");
      if (isChanged) this.rollOut(deployed);
    }
  }

  private onEnvironment(change: Change<"Environment">): void {
    const { metadata, spec } = change.object;
    const runtime = findRuntime(spec.runtime.image);
    if (runtime && change.type !== "DELETED") this.pods.hosts.warm(runtime);
    for (const deployed of this.deployed.values()) {
      if (keyOf(deployed.fn.spec.environment) !== keyOf(metadata)) continue;
      const isChanged = isNewDeploy(deployed.fn)
        ? change.type !== "DELETED" && deployed.rolledOut?.environment.spec.runtime.image !== spec.runtime.image
        : change.type !== "MODIFIED" || replacesPods(change.previous, change.object);
      if (isChanged) this.rollOut(deployed);
    }
  }

  /** Only an update counts, and only of an object that the Function lists. */
  private onConfiguration(field: "secrets" | "configmaps", change: Change<"Secret"> | Change<"ConfigMap">): void {
    if (change.type !== "MODIFIED") return;
    const key = keyOf(change.object.metadata);
    for (const deployed of this.deployed.values()) {
      if (deployed.fn.spec[field]?.some((reference) => keyOf(reference) === key)) this.rollOut(deployed);
    }
  }

  private rollOut(deployed: Deployed): void {
    const { fn, workload } = deployed;
    const environment = isNewDeploy(fn) ? this.context.store.get("Environment", fn.spec.environment) : undefined;
    const variables = environment && keepsWarm(fn) ? snapshotVariables(this.context, environment) : undefined;
    deployed.rolledOut = environment && { environment, variables };
    if (isNewDeploy(fn)) workload.roll();
    else workload.recycle();
  }

  private async launch({ fn, rolledOut }: Deployed): Promise<Host> {
    try {
      const { ExecutorType } = fn.spec.InvokeStrategy.ExecutionStrategy;
      if (ExecutorType === "container")
        throw new Error("the local cluster stores container functions but cannot run them");
      if (!ExecutorType) throw new Error("its ExecutorType is empty");
      if (!this.tenancy.serves("executor", fn.metadata.namespace)) throw new Error("its namespace is not served");
      const environment = rolledOut?.environment ?? this.context.store.get("Environment", fn.spec.environment);
      if (!environment) throw new Error(`environment ${fn.spec.environment.name} does not exist`);
      const variables = rolledOut
        ? (rolledOut.variables ?? variablesOf(this.context, environment))
        : this.pools.take(environment);
      this.makeRoom();
      return await this.pods.launch({ fn, environment, variables });
    } catch (error) {
      if (!this.context.stopping.aborted) this.pods.log(fn, `Cannot start: ${messageOf(error)}`);
      throw error;
    }
  }

  private makeRoom(): void {
    const idle = [...this.deployed.values()]
      .flatMap(({ workload }) => workload.idle())
      .sort((a, b) => a.since - b.since);
    for (const { stop } of idle.slice(0, Math.max(0, this.pods.count + 1 - PROCESS_BUDGET))) stop();
  }

  private limitsOf(fn: Fn): Limits {
    const { concurrency, requestsPerPod, idletimeout = 120, onceOnly = false, InvokeStrategy } = fn.spec;
    const environment = this.context.store.get("Environment", fn.spec.environment);
    const variables = (environment && snapshotVariables(this.context, environment)) ?? {};
    const isSerial = findRuntime(environment?.spec.runtime.image ?? "")?.isSerial(variables);
    const idleMs = keepsWarm(fn) ? Infinity : 1000 * idletimeout;
    const graceMs = 1000 * (environment?.spec.terminationGracePeriod ?? 0);
    if (isNewDeploy(fn)) {
      const processes = InvokeStrategy.ExecutionStrategy.MaxScale ?? 1;
      const requestsPerProcess = isSerial ? 1 : Infinity;
      return { requestsPerProcess, processes, requests: Infinity, idleMs, drainMs: graceMs, onceOnly: false };
    }
    const [processes, perPod] = [concurrency || 500, requestsPerPod || 1];
    // Before 1.25 a replaced pod is left to go idle.
    const drainMs = atLeast(this.context.version, "1.25") ? graceMs : Infinity;
    const requestsPerProcess = isSerial || onceOnly ? 1 : perPod;
    return { requestsPerProcess, processes, requests: processes * perPod, idleMs, drainMs, onceOnly };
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
