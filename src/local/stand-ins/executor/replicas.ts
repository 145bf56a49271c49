import { ROUTER_IDLE_MS } from "../../../fission/components/services";
import { type FunctionPod, MissingPackageError } from "./function-pods";

/** Fission would start a pod for every concurrent call. A small machine queues the calls instead. */
const PROCESSES_PER_FUNCTION = 6;

export class CapacityError extends Error {}

export interface Limits {
  /** How many requests one process takes at once. */
  readonly requestsPerProcess: number;
  readonly processes: number;
  /** Whether each call that finds no process starts one, though another that has room is starting. */
  readonly startsForEach: boolean;
  /** Beyond this many requests, running and queued, a call is refused. */
  readonly requests: number;
  readonly idleMs: number;
  /** How long a retired process may go on with the requests that it has. */
  readonly drainMs: number;
  readonly onceOnly: boolean;
  /** Whether the router's open connection goes on leading to a pod that is leaving. */
  readonly keepsConnections: boolean;
}

/** The use of a process for one request. */
export interface Lease {
  readonly socketPath: string;
  /** `isStuck` retires the process, which may still be busy with the abandoned request. */
  release(isStuck?: boolean): void;
}

interface Instance {
  readonly pod: FunctionPod;
  revision: number;
  requests: number;
  idleSince: number;
  /** The router's connections to it, busy or idle. Each carries one request at a time. */
  connections: number;
  /** Its pod is leaving, and only the kept connections lead to it. */
  isLingering?: boolean;
  timer?: NodeJS.Timeout;
}

/** The processes of one Function, and the calls that wait for them. Nothing runs until it is called. */
export class Replicas {
  private readonly instances = new Set<Instance>();
  private readonly waiting: { resolve: (lease: Lease) => void; reject: (error: unknown) => void }[] = [];
  private revision = 0;
  /** Those whose processes have ended by themselves. Their Pods stay until the function has new code. */
  private readonly crashed = new Set<FunctionPod>();
  private readonly starting = new Set<Promise<void>>();

  constructor(
    private readonly launch: () => Promise<FunctionPod>,
    private readonly limits: () => Limits,
  ) {}

  acquire(): Promise<Lease> {
    const running = [...this.instances].reduce((sum, { requests }) => sum + requests, 0);
    if (running + this.waiting.length >= this.limits().requests) return Promise.reject(new CapacityError());
    return new Promise((resolve, reject) => {
      this.waiting.push({ resolve, reject });
      this.dispatch();
    });
  }

  /** Retires the processes now. Later calls start new ones. */
  recycle(isSpared: (pod: FunctionPod) => boolean = () => false): void {
    this.revise();
    for (const instance of this.instances) instance.revision = this.revision;
    this.retireWhere((pod) => !isSpared(pod));
  }

  retireWhere(matches: (pod: FunctionPod) => boolean): void {
    for (const instance of this.instances) if (matches(instance.pod)) this.retire(instance);
    this.dispatch();
  }

  /** A rolling update: the old processes serve until a new one is ready. If none gets ready, it fails and they go on. */
  async roll(): Promise<void> {
    const revision = this.revise();
    const hasOld = (): boolean => [...this.instances].some((each) => each.revision < revision && !each.isLingering);
    await Promise.allSettled(this.starting);
    while (hasOld()) await ([...this.starting][0] ?? this.grow());
  }

  /** Ends one of the connections that the router keeps to pods that are leaving, if one is idle just now. */
  hangUp(): void {
    const instance = [...this.instances].find((each) => each.isLingering && each.requests < each.connections);
    if (instance && --instance.connections === 0) this.retire(instance);
  }

  /** The processes that have no request, each with a way to stop it. */
  idle(): { since: number; stop: () => void }[] {
    const idle = [...this.instances].filter(({ requests }) => requests === 0);
    return idle.map((instance) => ({ since: instance.idleSince, stop: () => this.retire(instance) }));
  }

  private revise(): number {
    for (const pod of this.crashed) void pod.stop();
    this.crashed.clear();
    return ++this.revision;
  }

  private dispatch(): void {
    const { requestsPerProcess, processes, startsForEach } = this.limits();
    for (const instance of this.instances) {
      const most = instance.isLingering ? instance.connections : requestsPerProcess;
      while (this.waiting.length > 0 && instance.requests < most) this.waiting.shift()!.resolve(this.lease(instance));
    }
    const staying = [...this.instances].filter(({ isLingering }) => !isLingering);
    const room = Math.min(processes, PROCESSES_PER_FUNCTION) - staying.length;
    // The calls that waited for it are told of a failure.
    while (this.starting.size < Math.min(this.waiting.length, startsForEach ? Infinity : 1, room))
      this.grow().catch(() => {});
  }

  private lease(instance: Instance): Lease {
    instance.connections = Math.max(instance.connections, ++instance.requests);
    clearTimeout(instance.timer);
    const release = (isStuck = false): void => {
      const { onceOnly } = this.limits();
      instance.requests--;
      if (isStuck || onceOnly || !this.instances.has(instance)) this.retire(instance);
      else if (instance.requests === 0) this.rest(instance);
      this.dispatch();
    };
    return { socketPath: instance.pod.socketPath, release };
  }

  private rest(instance: Instance): void {
    const idleMs = instance.isLingering ? ROUTER_IDLE_MS : this.limits().idleMs;
    clearTimeout(instance.timer);
    instance.idleSince = Date.now();
    if (Number.isFinite(idleMs)) instance.timer = setTimeout(() => this.retire(instance), idleMs).unref();
  }

  private retire(instance: Instance): void {
    if (this.crashed.has(instance.pod)) return;
    const wasServing = this.instances.delete(instance);
    const { drainMs } = this.limits();
    const stop = (): void => {
      clearTimeout(instance.timer);
      void instance.pod.stop();
    };
    if (instance.requests === 0) stop();
    else if (wasServing && Number.isFinite(drainMs)) instance.timer = setTimeout(stop, drainMs).unref();
  }

  private leave(instance: Instance): void {
    if (instance.isLingering) return;
    const { keepsConnections, drainMs } = this.limits();
    const isConnected =
      instance.requests > 0 || (instance.connections > 0 && Date.now() - instance.idleSince < ROUTER_IDLE_MS);
    if (!keepsConnections || !isConnected) return this.retire(instance);
    instance.isLingering = true;
    if (instance.requests === 0) this.rest(instance);
    setTimeout(() => this.retireWhere((pod) => pod === instance.pod), drainMs).unref();
  }

  private grow(): Promise<void> {
    const started = this.start().finally(() => {
      this.starting.delete(started);
      this.dispatch();
    });
    this.starting.add(started);
    return started;
  }

  private async start(): Promise<void> {
    const { revision } = this;
    const call = this.waiting[this.starting.size];
    try {
      const pod = await this.launch();
      if (revision === this.revision)
        await this.adopt({ pod, revision, requests: 0, connections: 0, idleSince: Date.now() });
      else void pod.stop();
    } catch (error) {
      if (revision !== this.revision) {
        // Fission loads the function as it was when the call came, however long that has waited for a pod.
        if (error instanceof MissingPackageError && call && this.waiting.includes(call))
          this.waiting.splice(this.waiting.indexOf(call), 1)[0]!.reject(error);
        return;
      }
      // With live processes, only the call that wanted another one fails.
      for (const { reject } of this.waiting.splice(0, this.instances.size > 0 ? 1 : Infinity)) reject(error);
      throw error;
    }
  }

  private async adopt(instance: Instance): Promise<void> {
    const replaced = [...this.instances].filter(({ revision }) => revision !== instance.revision);
    for (const other of replaced) this.leave(other);
    this.instances.add(instance);
    instance.pod.showConnections(() => instance.connections);
    this.rest(instance);
    void instance.pod.leaving.then(() => this.leave(instance));
    void instance.pod.gone.then(() => {
      if (this.instances.delete(instance)) this.crashed.add(instance.pod);
      this.dispatch();
    });
    await Promise.all(replaced.map(({ pod }) => pod.evict()));
  }
}
