import { setTimeout as sleep } from "node:timers/promises";
import { KubeConfig, makeInformer, type KubernetesListObject, type KubernetesObject } from "@kubernetes/client-node";
import type { Log } from "../../base/log";
import { messageOf } from "../../base/user-error";
import { Cluster } from "../../cluster/api/client";
import { hasReason } from "../../cluster/api/errors";
import type { ObjectKind, ObjectRef, Stored } from "../../cluster/api/objects";
import { requestFor } from "../../cluster/api/paths";
import { keyOf } from "./objects";

const RETRY_MS = 250;

export type Change<K extends ObjectKind> =
  | { readonly type: "ADDED" | "DELETED"; readonly object: Stored<K> }
  | { readonly type: "MODIFIED"; readonly object: Stored<K>; readonly previous: Stored<K> };

interface Watched<K extends ObjectKind> {
  readonly objects: Map<string, Stored<K>>;
  readonly listeners: Set<(change: Change<K>) => void>;
  started?: Promise<void>;
}

/** The informer's types have times as Dates. It passes on the JSON as it came. */
type Watchable<K extends ObjectKind> = Stored<K> & KubernetesObject;

/** A live copy of what the API server holds. It is all that the stand-ins know. */
export class Store {
  private readonly config = new KubeConfig();
  private readonly kinds = new Map<ObjectKind, unknown>();

  constructor(
    private readonly api: Cluster,
    kubeconfigPath: string,
    private readonly log: Log,
    private readonly stopping: AbortSignal,
  ) {
    this.config.loadFromFile(kubeconfigPath);
  }

  /** Resolves once the kind's objects are loaded. A kind that is not watched reads as empty. */
  watch(kind: ObjectKind): Promise<void> {
    return (this.watched(kind).started ??= this.startInformer(kind));
  }

  get<K extends ObjectKind>(kind: K, address: ObjectRef): Stored<K> | undefined {
    return this.watched(kind).objects.get(keyOf(address));
  }

  list<K extends ObjectKind>(kind: K): Stored<K>[] {
    return [...this.watched(kind).objects.values()];
  }

  /** Reports the present objects as added, then every change. Returns a function that unsubscribes. */
  on<K extends ObjectKind>(kind: K, listener: (change: Change<K>) => void): () => void {
    const { listeners } = this.watched(kind);
    listeners.add(listener);
    for (const object of this.list(kind)) listener({ type: "ADDED", object });
    return () => listeners.delete(listener);
  }

  /**
   * Runs `step` on the newest version of each object that changes, never twice at once for one object, and again
   * after a failure. Returns a function that runs it on every object.
   */
  reconcile<K extends ObjectKind>(kind: K, step: (object: Stored<K>) => Promise<unknown> | void): () => void {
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
          const isRace = hasReason(error, "not-found", "conflict");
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

  private watched<K extends ObjectKind>(kind: K): Watched<K> {
    if (!this.kinds.has(kind)) this.kinds.set(kind, { objects: new Map(), listeners: new Set() });
    return this.kinds.get(kind) as Watched<K>;
  }

  private async startInformer<K extends ObjectKind>(kind: K): Promise<void> {
    const request = requestFor("list", kind, {});
    const list = (): Promise<KubernetesListObject<Watchable<K>>> => this.api.server.json(request);
    const informer = makeInformer(this.config, request.path, list);
    informer.on("add", (object) => this.record(kind, object, false));
    informer.on("update", (object) => this.record(kind, object, false));
    informer.on("delete", (object) => this.record(kind, object, true));
    const restart = (): void => void (this.stopping.aborted || informer.start());
    informer.on("error", () => setTimeout(restart, RETRY_MS).unref());
    this.stopping.addEventListener("abort", () => void informer.stop());
    await informer.start();
  }

  private record<K extends ObjectKind>(kind: K, object: Stored<K>, deleted: boolean): void {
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
