import { setTimeout as sleep } from "node:timers/promises";
import { KubeConfig, makeInformer, type KubernetesListObject } from "@kubernetes/client-node";
import { messageOf, type Log } from "../log";
import { ApiError, type Api } from "./api";
import { keyOf, pathOf, type Address, type AnyKind, type Stored } from "./objects";

const RETRY_MS = 250;

export type Change<K extends AnyKind> =
  | { readonly type: "ADDED" | "DELETED"; readonly object: Stored<K> }
  | { readonly type: "MODIFIED"; readonly object: Stored<K>; readonly previous: Stored<K> };

interface Watched<K extends AnyKind> {
  readonly objects: Map<string, Stored<K>>;
  readonly listeners: Set<(change: Change<K>) => void>;
  started?: Promise<void>;
}

/** A live copy of what the API server holds. It is all that the stand-ins know. */
export class Store {
  private readonly config = new KubeConfig();
  private readonly kinds = new Map<AnyKind, unknown>();

  constructor(
    private readonly api: Api,
    kubeconfigPath: string,
    private readonly log: Log,
    private readonly stopping: AbortSignal,
  ) {
    this.config.loadFromFile(kubeconfigPath);
  }

  /** Resolves once the kind's objects are loaded. A kind that is not watched reads as empty. */
  watch(kind: AnyKind): Promise<void> {
    return (this.watched(kind).started ??= this.startInformer(kind));
  }

  get<K extends AnyKind>(kind: K, address: Address): Stored<K> | undefined {
    return this.watched(kind).objects.get(keyOf(address));
  }

  list<K extends AnyKind>(kind: K): Stored<K>[] {
    return [...this.watched(kind).objects.values()];
  }

  /** Reports the present objects as added, then every change. Returns a function that unsubscribes. */
  on<K extends AnyKind>(kind: K, listener: (change: Change<K>) => void): () => void {
    const { listeners } = this.watched(kind);
    listeners.add(listener);
    for (const object of this.list(kind)) listener({ type: "ADDED", object });
    return () => listeners.delete(listener);
  }

  /**
   * Runs `step` on the newest version of each object that changes, never twice at once for one object, and again
   * after a failure. Returns a function that runs it on every object.
   */
  reconcile<K extends AnyKind>(kind: K, step: (object: Stored<K>) => Promise<unknown> | void): () => void {
    const running = new Set<string>();
    const dirty = new Set<string>();
    const visit = async ({ metadata }: Stored<K>): Promise<void> => {
      const key = keyOf(metadata);
      dirty.add(key);
      if (running.has(key)) return;
      running.add(key);
      while (dirty.delete(key) && !this.stopping.aborted) {
        try {
          const object = this.get(kind, metadata);
          if (object) await step(object);
        } catch (error) {
          const isRace = error instanceof ApiError && [404, 409].includes(error.code);
          if (!isRace) this.report(`${kind} ${key}`, error);
          dirty.add(key);
          await sleep(isRace ? RETRY_MS : 20 * RETRY_MS, undefined, { ref: false });
        }
      }
      running.delete(key);
    };
    this.on(kind, ({ object }) => void visit(object));
    return () => this.list(kind).forEach((object) => void visit(object));
  }

  /** Logs the failure of background work, unless the cluster is stopping. */
  report(subject: string, error: unknown): void {
    if (!this.stopping.aborted) this.log(`${subject}: ${messageOf(error)}`);
  }

  private watched<K extends AnyKind>(kind: K): Watched<K> {
    if (!this.kinds.has(kind)) this.kinds.set(kind, { objects: new Map(), listeners: new Set() });
    return this.kinds.get(kind) as Watched<K>;
  }

  private async startInformer<K extends AnyKind>(kind: K): Promise<void> {
    const path = pathOf(kind);
    const informer = makeInformer(this.config, path, () =>
      this.api.request<KubernetesListObject<Stored<K>>>("GET", path),
    );
    informer.on("add", (object) => this.record(kind, object, false));
    informer.on("update", (object) => this.record(kind, object, false));
    informer.on("delete", (object) => this.record(kind, object, true));
    const restart = (): void => void (this.stopping.aborted || informer.start());
    informer.on("error", () => setTimeout(restart, RETRY_MS).unref());
    this.stopping.addEventListener("abort", () => void informer.stop());
    await informer.start();
  }

  private record<K extends AnyKind>(kind: K, object: Stored<K>, deleted: boolean): void {
    if (this.stopping.aborted) return;
    const { objects, listeners } = this.watched(kind);
    const key = keyOf(object.metadata);
    const previous = objects.get(key);
    if (deleted) objects.delete(key);
    else objects.set(key, object);

    let change: Change<K> = { type: deleted ? "DELETED" : "ADDED", object };
    if (previous && !deleted) change = { type: "MODIFIED", object, previous };
    for (const listener of listeners) {
      try {
        listener(change);
      } catch (error) {
        this.report(`${kind} ${key}`, error);
      }
    }
  }
}
