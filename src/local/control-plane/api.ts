import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { apiVersionOf, pathOf, type Address, type AnyKind, type Draft, type Stored } from "./objects";

/** The field manager of everything that the stand-ins write. It is the name of Fission's binary. */
const MANAGER = "fission-bundle";

export class ApiError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

/** For `.catch`: swallows API errors with these status codes. */
export function ignoring(...codes: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ApiError && codes.includes(error.code)) return undefined;
    throw error;
  };
}

/**
 * The local API server, as raw JSON over kept-alive connections. The generated client opens a connection for each
 * call and rewrites bodies through its models, and the stand-ins must control every field that they send.
 */
export class Api {
  private readonly agent: https.Agent;

  constructor(
    readonly server: string,
    ca: string,
    private readonly token: string,
  ) {
    this.agent = new https.Agent({ ca, keepAlive: true, maxSockets: 16 });
  }

  async request<T>(method: string, path: string, body?: unknown, contentType = "application/json"): Promise<T> {
    const headers = { authorization: `Bearer ${this.token}`, "content-type": contentType, "user-agent": MANAGER };
    const request = https.request(this.server + path, { method, headers, agent: this.agent });
    const [response] = (await once(request.end(JSON.stringify(body)), "response")) as [IncomingMessage];
    const raw = await text(response);
    const isJson = response.headers["content-type"] === "application/json";
    const answer = (isJson ? JSON.parse(raw) : raw) as T & { message?: string };
    if (response.statusCode! >= 300) throw new ApiError(response.statusCode!, answer.message ?? raw);
    return answer;
  }

  get<K extends AnyKind>(kind: K, address: Address): Promise<Stored<K> | undefined> {
    return this.request<Stored<K>>("GET", pathOf(kind, address)).catch(ignoring(404));
  }

  async list<K extends AnyKind>(kind: K, namespace?: string): Promise<Stored<K>[]> {
    return (await this.request<{ items: Stored<K>[] }>("GET", pathOf(kind, { namespace }))).items;
  }

  create<K extends AnyKind>(kind: K, object: Draft<K>): Promise<Stored<K>> {
    return this.request("POST", pathOf(kind, { namespace: object.metadata.namespace }), typed(kind, object));
  }

  /** Server-side apply. */
  apply<K extends AnyKind>(kind: K, object: Draft<K>, options: { dryRun?: boolean } = {}): Promise<Stored<K>> {
    const query = `fieldManager=${MANAGER}&force=true${options.dryRun ? "&dryRun=All" : ""}`;
    const path = `${pathOf(kind, object.metadata)}?${query}`;
    return this.request("PATCH", path, typed(kind, object), "application/apply-patch+yaml");
  }

  /** A whole-object update, which conflicts if the object has changed since it was read. */
  replace<K extends AnyKind>(kind: K, object: Stored<K>, subresource: "" | "/status" = ""): Promise<Stored<K>> {
    return this.request("PUT", pathOf(kind, object.metadata) + subresource, typed(kind, object));
  }

  /** Creates the object, or replaces it whatever it holds. Only for Kubernetes' own kinds. */
  async put<K extends AnyKind>(kind: K, object: Draft<K>): Promise<Stored<K>> {
    const replacing = this.request<Stored<K>>("PUT", pathOf(kind, object.metadata), typed(kind, object));
    return (await replacing.catch(ignoring(404))) ?? this.create(kind, object);
  }

  /** A JSON merge patch. */
  patch<K extends AnyKind>(kind: K, at: Address, patch: object, subresource: "" | "/status" = ""): Promise<Stored<K>> {
    return this.request("PATCH", pathOf(kind, at) + subresource, patch, "application/merge-patch+json");
  }

  /** Deletes with no grace period. An object that is already gone is fine. */
  async delete(kind: AnyKind, address: Address): Promise<void> {
    await this.request("DELETE", `${pathOf(kind, address)}?gracePeriodSeconds=0`).catch(ignoring(404));
  }

  close(): void {
    this.agent.destroy();
  }
}

function typed(kind: AnyKind, object: object): object {
  return { ...object, apiVersion: apiVersionOf(kind), kind };
}
