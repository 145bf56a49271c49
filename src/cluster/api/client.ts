import type { KubeConfig } from "@kubernetes/client-node";
import { DEFAULTS } from "../../fission/defaults";
import { type ApiRequest, ApiServer, DEFAULT_TIMEOUT_MS } from "./api-server";
import { ignoring } from "./errors";
import { type KubeconfigOptions, loadKubeconfig } from "./kubeconfig";
import {
  isObjectName,
  type Metadata,
  type ObjectKind,
  type ObjectOf,
  type ObjectRef,
  resourceOf,
  type Stored,
} from "./objects";
import { requestFor } from "./paths";

/** The name under which the API server records the writes of the command line, the console and the steps. */
export const TOOLS_MANAGER = "cdktf-fission";

const PAGE_SIZE = 250;

/** A Package holds up to 700 kB of literals. */
const PACKAGE_PAGE_SIZE = 25;

const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

export interface ListOptions {
  /** @default every namespace */
  readonly namespace?: string;
  readonly labelSelector?: string;
}

export interface DeleteOptions extends Pick<Metadata, "uid" | "resourceVersion"> {
  readonly gracePeriodSeconds?: number;
  /** With "Orphan", what the object owns stays. */
  readonly propagationPolicy?: "Background" | "Orphan";
}

export interface ClusterOptions {
  /** How long the API server may stay silent. @default 20000 */
  readonly timeoutMs?: number;
  /** Who the API server takes to have made the writes. @default TOOLS_MANAGER */
  readonly fieldManager?: string;
}

export function connect(options: KubeconfigOptions & ClusterOptions = {}): Cluster {
  return new Cluster(loadKubeconfig(options), options);
}

/** Reads and writes a cluster's objects. Every failure is a one-line `ClusterError`. */
export class Cluster {
  readonly server: ApiServer;
  readonly context: string;
  /** The context's namespace. */
  readonly defaultNamespace: string;
  private readonly fieldManager: string;

  constructor(config: KubeConfig, options: ClusterOptions = {}) {
    this.server = new ApiServer(config, options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    this.context = config.currentContext;
    this.defaultNamespace = config.getContextObject(this.context)?.namespace || DEFAULTS.namespace;
    this.fieldManager = options.fieldManager ?? TOOLS_MANAGER;
  }

  async get<K extends ObjectKind>(kind: K, ref: ObjectRef): Promise<Stored<K> | undefined> {
    if (!isObjectName(ref.name)) return undefined;
    return this.server.json<Stored<K>>(requestFor("get", kind, ref)).catch(ignoring("not-found"));
  }

  async list<K extends ObjectKind>(kind: K, options: ListOptions = {}): Promise<Stored<K>[]> {
    const objects: Stored<K>[] = [];
    for await (const object of this.each(kind, options)) objects.push(object);
    return objects;
  }

  /** Like `list`, holding one page in memory at a time. */
  each<K extends ObjectKind>(kind: K, options: ListOptions = {}): AsyncIterable<Stored<K>> {
    return this.items(kind, options, kind === "Package" ? PACKAGE_PAGE_SIZE : PAGE_SIZE, "application/json");
  }

  async listMetadata(kind: ObjectKind, options: ListOptions = {}): Promise<Metadata[]> {
    const found: Metadata[] = [];
    for await (const item of this.items<{ metadata: Metadata }>(kind, options, PAGE_SIZE, METADATA_ONLY)) {
      found.push(item.metadata);
    }
    return found;
  }

  async create<K extends ObjectKind>(kind: K, object: ObjectOf<K>): Promise<Stored<K>> {
    const request = requestFor("create", kind, { namespace: object.metadata.namespace });
    return this.write({ ...request, method: "POST", body: typed(kind, object) });
  }

  /** A whole-object update. With a `resourceVersion`, it conflicts if the object has changed since. */
  async replace<K extends ObjectKind>(kind: K, object: ObjectOf<K>, subresource?: "status"): Promise<Stored<K>> {
    const request = requestFor("update", kind, object.metadata, subresource);
    return this.write({ ...request, method: "PUT", body: typed(kind, object) });
  }

  /** Creates the object, or replaces it whatever it holds. Only for Kubernetes' own kinds. */
  async put<K extends ObjectKind>(kind: K, object: ObjectOf<K>): Promise<Stored<K>> {
    return (await this.replace(kind, object).catch(ignoring("not-found"))) ?? this.create(kind, object);
  }

  /** As `put`. A pipeline's role may allow no edit of a Secret, and it is then deleted and created. */
  async overwriteSecret(secret: ObjectOf<"Secret">): Promise<void> {
    if (await this.put("Secret", secret).catch(ignoring("forbidden"))) return;
    await this.delete("Secret", secret.metadata, secret.metadata);
    await this.create("Secret", { ...secret, metadata: { ...secret.metadata, resourceVersion: undefined } });
  }

  /** Server-side apply, which takes over any field that it sets. */
  async apply<K extends ObjectKind>(
    kind: K,
    object: ObjectOf<K>,
    { dryRun = false, fieldManager = this.fieldManager } = {},
  ): Promise<Stored<K>> {
    return this.write({
      ...requestFor("patch", kind, object.metadata),
      method: "PATCH",
      query: { force: true, fieldManager, dryRun: dryRun ? "All" : undefined },
      headers: { "content-type": "application/apply-patch+yaml" },
      body: typed(kind, object),
    });
  }

  /** Applies a JSON merge patch. */
  async patch<K extends ObjectKind>(
    kind: K,
    ref: ObjectRef,
    patch: object,
    subresource?: "status",
  ): Promise<Stored<K>> {
    return this.write({
      ...requestFor("patch", kind, ref, subresource),
      method: "PATCH",
      headers: { "content-type": "application/merge-patch+json" },
      body: patch,
    });
  }

  /** False if there was no such object. One that lacks the given `uid` or `resourceVersion` gives a conflict. */
  async delete(kind: ObjectKind, ref: ObjectRef, options: DeleteOptions = {}): Promise<boolean> {
    if (!isObjectName(ref.name)) return false;
    const { uid, resourceVersion, gracePeriodSeconds, propagationPolicy = "Background" } = options;
    const body = { propagationPolicy, gracePeriodSeconds, preconditions: { uid, resourceVersion } };
    const request = { ...requestFor("delete", kind, ref), method: "DELETE", body };
    return (await this.server.json(request).catch(ignoring("not-found"))) !== undefined;
  }

  private write<T>(request: ApiRequest): Promise<T> {
    return this.server.json({ ...request, query: { fieldManager: this.fieldManager, ...request.query } });
  }

  private async *items<T>(kind: ObjectKind, options: ListOptions, limit: number, accept: string): AsyncIterable<T> {
    let next: string | undefined;
    do {
      const page = await this.server.json<{ items: T[] | null; metadata: { continue?: string } }>({
        ...requestFor("list", kind, { namespace: options.namespace }),
        query: { limit, labelSelector: options.labelSelector, continue: next },
        headers: { accept },
      });
      yield* page.items ?? [];
      next = page.metadata.continue;
    } while (next);
  }
}

function typed(kind: ObjectKind, object: object): object {
  return { ...object, apiVersion: resourceOf(kind).apiVersion, kind };
}
