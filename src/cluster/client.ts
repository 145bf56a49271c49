import type { KubeConfig } from "@kubernetes/client-node";
import { UserError } from "../user-error";
import { ApiServer, DEFAULT_TIMEOUT_MS, type ApiRequest } from "./api-server";
import { ignoring } from "./errors";
import { loadKubeconfig, type KubeconfigOptions } from "./kubeconfig";
import { isObjectName, resourceOf, type Metadata, type ObjectKind, type ObjectOf } from "./objects";

/** The name under which the API server records this tool's writes. */
export const FIELD_MANAGER = "cdktf-fission";

export const DEFAULT_FISSION_NAMESPACE = "fission";

const PAGE_SIZE = 250;

/** A Package holds up to 700 kB of literals. */
const PACKAGE_PAGE_SIZE = 25;

const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

export interface ObjectRef {
  /** Absent for a cluster-scoped kind. */
  readonly namespace?: string;
  readonly name: string;
}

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
}

export function connect(options: KubeconfigOptions & ClusterOptions = {}): Cluster {
  return new Cluster(loadKubeconfig(options), options);
}

/** Reads and writes a cluster's objects. Every failure is a one-line `ClusterError`. */
export class Cluster {
  readonly api: ApiServer;
  readonly context: string;
  /** The context's namespace. */
  readonly defaultNamespace: string;

  constructor(config: KubeConfig, options: ClusterOptions = {}) {
    this.api = new ApiServer(config, options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    this.context = config.currentContext;
    this.defaultNamespace = config.getContextObject(this.context)?.namespace || "default";
  }

  async get<K extends ObjectKind>(kind: K, ref: ObjectRef): Promise<ObjectOf<K> | undefined> {
    if (!isObjectName(ref.name)) return undefined;
    return this.api.json<ObjectOf<K>>(target("get", kind, ref)).catch(ignoring("not-found"));
  }

  async list<K extends ObjectKind>(kind: K, options: ListOptions = {}): Promise<ObjectOf<K>[]> {
    const objects: ObjectOf<K>[] = [];
    for await (const object of this.each(kind, options)) objects.push(object);
    return objects;
  }

  /** Like `list`, holding one page in memory at a time. */
  each<K extends ObjectKind>(kind: K, options: ListOptions = {}): AsyncIterable<ObjectOf<K>> {
    return this.items(kind, options, kind === "Package" ? PACKAGE_PAGE_SIZE : PAGE_SIZE, "application/json");
  }

  async listMetadata(kind: ObjectKind, options: ListOptions = {}): Promise<Metadata[]> {
    const found: Metadata[] = [];
    for await (const item of this.items<{ metadata: Metadata }>(kind, options, PAGE_SIZE, METADATA_ONLY)) {
      found.push(item.metadata);
    }
    return found;
  }

  async create<K extends ObjectKind>(kind: K, object: ObjectOf<K>): Promise<ObjectOf<K>> {
    return this.write("POST", target("create", kind, { namespace: object.metadata.namespace }), kind, object);
  }

  async replace<K extends ObjectKind>(kind: K, object: ObjectOf<K>): Promise<ObjectOf<K>> {
    return this.write("PUT", target("update", kind, object.metadata), kind, object);
  }

  /** Applies a JSON merge patch. */
  async patch<K extends ObjectKind>(kind: K, ref: ObjectRef, patch: object): Promise<ObjectOf<K>> {
    return this.api.json({
      ...target("patch", kind, ref),
      method: "PATCH",
      query: { fieldManager: FIELD_MANAGER },
      headers: { "content-type": "application/merge-patch+json" },
      body: patch,
    });
  }

  /** False if there was no such object. One that lacks the given `uid` or `resourceVersion` gives a conflict. */
  async delete(kind: ObjectKind, ref: ObjectRef, options: DeleteOptions = {}): Promise<boolean> {
    if (!isObjectName(ref.name)) return false;
    const { uid, resourceVersion, gracePeriodSeconds, propagationPolicy = "Background" } = options;
    const body = { propagationPolicy, gracePeriodSeconds, preconditions: { uid, resourceVersion } };
    const request = { ...target("delete", kind, ref), method: "DELETE", body };
    return (await this.api.json(request).catch(ignoring("not-found"))) !== undefined;
  }

  private write<T extends object>(method: string, request: ApiRequest, kind: ObjectKind, object: T): Promise<T> {
    const body = { ...object, apiVersion: resourceOf(kind).apiVersion, kind };
    return this.api.json({ ...request, method, query: { fieldManager: FIELD_MANAGER }, body });
  }

  private async *items<T>(kind: ObjectKind, options: ListOptions, limit: number, accept: string): AsyncIterable<T> {
    let next: string | undefined;
    do {
      const page = await this.api.json<{ items: T[] | null; metadata: { continue?: string } }>({
        ...target("list", kind, { namespace: options.namespace }),
        query: { limit, labelSelector: options.labelSelector, continue: next },
        headers: { accept },
      });
      yield* page.items ?? [];
      next = page.metadata.continue;
    } while (next);
  }
}

/** The path of a collection, an object or its subresource, and the words for `verb` on it. */
export function target(verb: string, kind: ObjectKind, ref: Partial<ObjectRef>, subresource?: string): ApiRequest {
  const { namespace, name } = ref;
  if (namespace !== undefined && !isObjectName(namespace)) {
    throw new UserError(`"${namespace}" is not a namespace name. Use lower-case letters, digits and hyphens.`);
  }
  const { apiVersion, plural } = resourceOf(kind);
  const group = apiVersion.split("/").at(-2);
  const segments = [namespace && `namespaces/${namespace}`, plural, name && encodeURIComponent(name), subresource];
  const resource = `${plural}${group ? `.${group}` : ""}${subresource ? `/${subresource}` : ""}`;
  return {
    path: [group ? "/apis" : "/api", apiVersion, ...segments].filter(Boolean).join("/"),
    action: `${verb} ${resource}${name ? ` "${name}"` : ""}${namespace ? ` in namespace "${namespace}"` : ""}`,
  };
}
