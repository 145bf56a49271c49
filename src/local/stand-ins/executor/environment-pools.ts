import type { V1Container } from "@kubernetes/client-node";
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { ObjectRef, Stored } from "../../../cluster/api/objects";
import { lostLabels, poolSelector, poolSizeOf } from "../../../fission/components/workloads";
import type { Context } from "../../context";
import { AT_ONCE, ownedBy, timestamp } from "../../control-plane/objects";
import type { LocalNode } from "../../node/local-node";
import { PodLog } from "../../node/pod-log";
import { resolveVariables, type Variables } from "../../node/variables";
import { type Deployments, runtimeContainerOf } from "../deployments";
import type { Tenancy } from "../tenancy";

type Environment = Stored<"Environment">;

/** The pod spec's is merged over the other. */
function containersOf({ metadata, spec: { runtime } }: Environment): (V1Container | undefined)[] {
  return [runtime.container, runtime.podspec?.containers.find(({ name }) => name === metadata.name)] as V1Container[];
}

function deploymentOf({ metadata: { name, namespace, uid } }: Environment): ObjectRef {
  return { name: `poolmgr-${name}-${uid.slice(0, 8)}`, namespace };
}

/** The variables of the runtime container as they resolve now. */
export function variablesOf({ store }: Context, environment: Environment): Variables {
  const [{ metadata }, containers] = [environment, containersOf(environment)];
  // Fission looks the container up by that name, to give it the code.
  const name = containers[0]?.name || metadata.name;
  if (name !== metadata.name) throw new Error(`the runtime's container is named "${name}", and not as its environment`);
  const env = containers.flatMap((container) => container?.env ?? []);
  return resolveVariables(store, metadata, {
    env,
    envFrom: containers.flatMap((container) => container?.envFrom ?? []),
  });
}

/** The variables that a pod starting now would hold. Undefined if it would be waiting for a Secret or ConfigMap. */
export function snapshotVariables(context: Context, environment: Environment): Variables | undefined {
  try {
    return variablesOf(context, environment);
  } catch {
    return undefined;
  }
}

/** Whether the change gives the pool's pods a new template, which replaces them all. */
function replacesPods(previous: Environment, next: Environment): boolean {
  const template = ({ spec }: Environment): object => ({
    ...spec,
    poolsize: 0,
    builder: undefined,
    allowAccessToExternalNetwork: spec.allowAccessToExternalNetwork ?? false,
    allowedFunctionsPerContainer: spec.allowedFunctionsPerContainer ?? "single",
  });
  return !isDeepStrictEqual(template(previous), template(next));
}

interface IdlePod {
  readonly variables: Variables | undefined;
  readonly startedAt: string;
  readonly ready?: Promise<void>;
  /** Its Pod, once it has one. */
  shown?: ObjectRef;
}

interface Pool {
  /** As the pool's Deployment has it. */
  readonly environment: Environment;
  readonly idle: IdlePod[];
  /** Before 1.25 the executor sees only pods with the labels that the pool was made with. */
  readonly firstSelector: Record<string, string>;
}

/**
 * Fission starts a pool's pods ahead of any call, and they keep the variables of that moment even if a Secret
 * changes later. The pools here hold those variables without the processes, and show a Pod only once that has happened.
 */
export class EnvironmentPools {
  private readonly pools = new Map<string, Pool>();
  /** By uid, the resourceVersion that the pool's Deployment was last written for. */
  private readonly published = new Map<string, string>();

  /** `onReplaced` is told when the pods that came from a pool must go. */
  constructor(
    private readonly context: Context,
    private readonly node: LocalNode,
    private readonly deployments: Deployments,
    private readonly tenancy: Tenancy,
    private readonly onReplaced: (environment: Environment) => void,
  ) {
    context.store.on("Environment", ({ type, object }) => {
      const { uid } = object.metadata;
      const current = this.pools.get(uid)?.environment ?? object;
      if (type === "DELETED") {
        for (const pod of this.pools.get(uid)?.idle ?? []) this.hide(pod);
        for (const map of [this.pools, this.published]) map.delete(uid);
        onReplaced(object);
      } else if (isDeepStrictEqual(poolSelector(current), poolSelector(object))) this.update(object);
    });
    context.store.on("Secret", ({ object }) => this.showStalePods(object.metadata.namespace));
    tenancy.onChange(context.store.reconcile("Environment", (environment) => this.publish(environment)));
  }

  /** What the pool's oldest generic pod was made from, once that is ready. A new one replaces it. */
  async take({
    metadata,
  }: Environment): Promise<{ environment: Environment; variables: Variables; startedAt?: string }> {
    const pool = this.pools.get(metadata.uid);
    if (!pool?.idle.length) throw new Error(`environment ${metadata.name} has a poolsize of 0, so no pod`);
    const { environment, idle, firstSelector } = pool;
    if (!this.context.release.has("relabelledPools") && lostLabels(firstSelector, environment).length > 0) {
      throw new Error(`the executor sees no pod of environment ${metadata.name}, whose labels have changed`);
    }
    const variables = idle[0]!.variables ?? variablesOf(this.context, environment);
    const taken = idle.shift()!;
    idle.push({ ...this.startIdle(environment), ready: this.refill(environment, taken.ready) });
    this.hide(taken);
    await taken.ready;
    return { environment, variables, startedAt: taken.variables && taken.startedAt };
  }

  private startIdle(environment: Environment): IdlePod {
    return { variables: snapshotVariables(this.context, environment), startedAt: timestamp() };
  }

  /** Deleting such a Pod has the pool start another. */
  private showStalePods(namespace: string): void {
    for (const { environment, idle } of this.pools.values()) {
      if (environment.metadata.namespace !== namespace) continue;
      const now = snapshotVariables(this.context, environment);
      for (const pod of idle.filter(
        ({ variables, shown }) => now && variables && !shown && !isDeepStrictEqual(variables, now),
      )) {
        const name = `${deploymentOf(environment).name}-${randomBytes(3).toString("hex")}`;
        const [labels, containers] = [poolSelector(environment), [runtimeContainerOf(environment)]];
        const description = { name, namespace, labels, containers, state: { running: { startedAt: pod.startedAt } } };
        const onDeleted = (): void => void Object.assign(pod, this.startIdle(environment), { shown: undefined });
        pod.shown = description;
        this.node.publish(description, { log: new PodLog(), onDeleted }).catch(this.reporter(environment));
      }
    }
  }

  private hide({ shown }: IdlePod): void {
    if (shown) this.context.api.delete("Pod", shown, AT_ONCE).catch(this.reporter({ metadata: shown }));
  }

  private reporter({ metadata }: { metadata: ObjectRef }): (error: unknown) => void {
    return (error) => this.context.store.report(`Pool ${metadata.name}`, error);
  }

  /** A new pod starts once the one before it is `taken`, and is ready after its probe's delay. */
  private refill(environment: Environment, taken?: Promise<void>): Promise<void> | undefined {
    const probe = containersOf(environment).findLast((each) => each?.readinessProbe)?.readinessProbe;
    if (!probe?.initialDelaySeconds) return undefined;
    const delay = 1000 * probe.initialDelaySeconds;
    const ready = Promise.resolve(taken).then(() => sleep(delay, undefined, { ref: false }));
    this.deployments.startPod(deploymentOf(environment), ready).catch(this.reporter(environment));
    return ready;
  }

  private update(environment: Environment): void {
    const previous = this.pools.get(environment.metadata.uid);
    const isKept = previous && !replacesPods(previous.environment, environment);
    const idle = Array.from(
      { length: poolSizeOf(environment.spec) },
      (_, index) => (isKept && previous.idle[index]) || this.startIdle(environment),
    );
    for (const pod of previous?.idle ?? []) if (!idle.includes(pod)) this.hide(pod);
    this.pools.set(environment.metadata.uid, {
      environment,
      idle,
      firstSelector: previous?.firstSelector ?? poolSelector(environment),
    });
    if (!isKept) this.onReplaced(environment);
  }

  /** An Environment's labels are in the selector, so after they change nothing reaches the pool until it is remade. */
  private async publish(environment: Environment): Promise<void> {
    const { namespace, uid, resourceVersion } = environment.metadata;
    if (this.published.get(uid) === resourceVersion || !this.tenancy.serves("executor", namespace)) return;
    const description = {
      ...deploymentOf(environment),
      ownerReferences: ownedBy("Environment", environment),
      labels: poolSelector(environment),
      replicas: poolSizeOf(environment.spec),
      containers: [runtimeContainerOf(environment)],
    };
    await this.deployments.write(description, () => {
      if (this.context.store.get("Environment", environment.metadata) === environment) this.update(environment);
    });
    this.published.set(uid, resourceVersion);
  }
}
