import type { Host } from "./host-pool";

/** Fission would start a pod for every concurrent call. A small machine queues the calls instead. */
const PROCESSES_PER_FUNCTION = 6;

export class CapacityError extends Error {}

export interface Limits {
  /** How many requests one process takes at once. */
  readonly requestsPerProcess: number;
  readonly processes: number;
  /** Beyond this many requests, running and queued, a call is refused. */
  readonly requests: number;
  readonly idleMs: number;
  /** How long a retired process may go on with the requests that it has. */
  readonly drainMs: number;
  readonly onceOnly: boolean;
}

/** The use of a process for one request. */
export interface Lease {
  readonly socketPath: string;
  /** `isStuck` retires the process, which may still be busy with the abandoned request. */
  release(isStuck?: boolean): void;
}

interface Instance {
  readonly host: Host;
  readonly revision: number;
  requests: number;
  idleSince: number;
  timer?: NodeJS.Timeout;
}

/** The processes of one Function, and the calls that wait for them. Nothing runs until it is called. */
export class Workload {
  private readonly instances = new Set<Instance>();
  private readonly waiting: { resolve: (lease: Lease) => void; reject: (error: unknown) => void }[] = [];
  private revision = 0;
  private isStarting = false;

  constructor(
    private readonly launch: () => Promise<Host>,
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

  /** Retires every process now. Later calls start new ones. */
  recycle(): void {
    this.revision++;
    for (const instance of this.instances) this.retire(instance);
    this.dispatch();
  }

  /** A rolling update: the old processes serve until a new one is ready, and go on serving if none gets ready. */
  roll(): void {
    this.revision++;
    if (this.instances.size > 0) void this.grow();
  }

  /** The processes that have no request, each with a way to stop it. */
  idle(): { since: number; stop: () => void }[] {
    const idle = [...this.instances].filter(({ requests }) => requests === 0);
    return idle.map((instance) => ({ since: instance.idleSince, stop: () => this.retire(instance) }));
  }

  private dispatch(): void {
    const { requestsPerProcess, processes } = this.limits();
    for (const instance of this.instances) {
      while (this.waiting.length > 0 && instance.requests < requestsPerProcess) {
        this.waiting.shift()!.resolve(this.lease(instance));
      }
    }
    if (this.waiting.length > 0 && this.instances.size < Math.min(processes, PROCESSES_PER_FUNCTION)) void this.grow();
  }

  private lease(instance: Instance): Lease {
    instance.requests++;
    clearTimeout(instance.timer);
    const release = (isStuck = false): void => {
      const { onceOnly, idleMs } = this.limits();
      instance.requests--;
      if (isStuck || onceOnly || !this.instances.has(instance)) this.retire(instance);
      else if (instance.requests === 0) this.rest(instance, idleMs);
      this.dispatch();
    };
    return { socketPath: instance.host.socketPath, release };
  }

  private rest(instance: Instance, idleMs: number): void {
    instance.idleSince = Date.now();
    if (Number.isFinite(idleMs)) instance.timer = setTimeout(() => this.retire(instance), idleMs).unref();
  }

  private retire(instance: Instance): void {
    const wasServing = this.instances.delete(instance);
    const { drainMs } = this.limits();
    const stop = (): void => {
      clearTimeout(instance.timer);
      void instance.host.stop();
    };
    if (instance.requests === 0) stop();
    else if (wasServing && Number.isFinite(drainMs)) instance.timer = setTimeout(stop, drainMs).unref();
  }

  /** Starts one process at a time. */
  private async grow(): Promise<void> {
    if (this.isStarting) return;
    this.isStarting = true;
    const { revision } = this;
    try {
      const host = await this.launch();
      if (revision === this.revision) this.adopt({ host, revision, requests: 0, idleSince: Date.now() });
      else void host.stop();
    } catch (error) {
      // With live processes, only the call that wanted another one fails.
      const failed = revision === this.revision ? this.waiting.splice(0, this.instances.size > 0 ? 1 : Infinity) : [];
      for (const { reject } of failed) reject(error);
    }
    this.isStarting = false;
    if (revision !== this.revision && this.instances.size > 0) void this.grow();
    this.dispatch();
  }

  private adopt(instance: Instance): void {
    for (const other of this.instances) if (other.revision !== instance.revision) this.retire(other);
    this.instances.add(instance);
    this.rest(instance, this.limits().idleMs);
    void instance.host.gone.then(() => {
      this.instances.delete(instance);
      this.dispatch();
    });
  }
}
