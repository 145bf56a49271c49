/** Fission's state service. */
import { createHmac } from "node:crypto";
import { writeFile } from "node:fs/promises";
import path from "node:path";
import { LOOPBACK } from "../../../base/loopback";
import type { Stored } from "../../../cluster/api/objects";
import { secondsIn } from "../../../fission/durations";
import { keyspaceOf, RETAIN_ANNOTATION, STATE_LIMITS, STATE_VARIABLES } from "../../../fission/state";
import type { Context } from "../../context";
import { NOT_FOUND, sendJson, sendText } from "../../servers";
import { roundTripFunction } from "../admission/round-trip";
import { mastersOf } from "../signatures";
import type { Saved } from "./saved";
import { type Exchange, startSignedServer } from "./signed-server";

const FINALIZER = "fission.io/state-cleanup";

type Fn = Stored<"Function">;

interface Entry {
  readonly base64: string;
  readonly version: number;
  readonly expiresAt?: number;
}

const scopeOf = (fn: Fn): string => `${fn.metadata.namespace}/${keyspaceOf(fn)}`;

export class KeyedState {
  private port = 0;

  constructor(
    private readonly context: Context,
    private readonly saved: Saved,
  ) {}

  async start(): Promise<number> {
    this.context.store.reconcile("Function", (fn) => this.keepFinalizer(fn));
    this.port = await startSignedServer(
      this.context,
      "stateapi",
      (exchange) => this.serve(exchange),
      ({ headers }) => headers.authorization,
    );
    return this.port;
  }

  /** Does what the fetcher does, for a pod whose files are in `root`. Returns the pod's variables. */
  async equip(fn: Fn, root: string): Promise<Record<string, string>> {
    const [keyspace, file] = [keyspaceOf(fn), path.join(root, ".fission-state-token")];
    if (keyspace)
      await writeFile(
        file,
        JSON.stringify({ namespace: fn.metadata.namespace, keyspace, token: this.tokenFor(scopeOf(fn)) }),
      );
    return { [STATE_VARIABLES.url]: `http://${LOOPBACK}:${this.port}`, [STATE_VARIABLES.tokenPath]: file };
  }

  private tokenFor(scope: string): string {
    return createHmac("sha256", mastersOf(this.context)[0] ?? "")
      .update(scope)
      .digest("hex");
  }

  private claimantsOf(scope: string): Fn[] {
    return this.context.store
      .list("Function")
      .filter((fn) => fn.spec.state && !fn.metadata.deletionTimestamp && scopeOf(fn) === scope);
  }

  private entriesOf(scope: string): Map<string, Entry> {
    const entries = this.saved.table<Entry>(`state/${scope}`);
    for (const [key, { expiresAt = Infinity }] of entries) if (expiresAt <= Date.now()) entries.delete(key);
    return entries;
  }

  private async keepFinalizer(fn: Fn): Promise<void> {
    const { deletionTimestamp, finalizers = [], annotations } = fn.metadata;
    const isWanted = Boolean(fn.spec.state) && !deletionTimestamp;
    if (finalizers.includes(FINALIZER) === isWanted) return;
    if (
      deletionTimestamp &&
      annotations?.[RETAIN_ANNOTATION] !== "true" &&
      this.claimantsOf(scopeOf(fn)).length === 0
    ) {
      this.entriesOf(scopeOf(fn)).clear();
      this.saved.changed();
    }
    const kept = isWanted ? [...finalizers, FINALIZER] : finalizers.filter((name) => name !== FINALIZER);
    await this.context.api.replace(
      "Function",
      roundTripFunction({ ...fn, metadata: { ...fn.metadata, finalizers: kept } }),
    );
  }

  private serve(exchange: Exchange): void {
    const { request, response, url } = exchange;
    const {
      authorization,
      "x-fission-state-namespace": namespace,
      "x-fission-state-keyspace": keyspace,
    } = request.headers;
    const query = (name: string): string => url.searchParams.get(name) ?? "";
    const scope = authorization
      ? `${String(namespace)}/${String(keyspace)}`
      : `${query("scope-namespace")}/${query("scope-keyspace")}`;
    if (authorization && (authorization !== `Bearer ${this.tokenFor(scope)}` || this.claimantsOf(scope).length === 0))
      return sendJson(response, 403, {
        error: "no function claims this keyspace, or the token is another's",
        code: "forbidden",
      });
    const [, key] = /^\/v1\/state\/([^/]+)$/.exec(url.pathname) ?? [];
    if (key) return this.serveKey(exchange, scope, decodeURIComponent(key));
    if (url.pathname !== "/v1/state") return sendText(response, 404, NOT_FOUND);
    const all = [...this.entriesOf(scope).keys()]
      .filter((each) => each.startsWith(query("prefix")) && each > query("cursor"))
      .sort();
    const keys = all.slice(0, Math.min(Number(query("limit") || 100), 1000));
    sendJson(response, 200, {
      keys: keys.length > 0 ? keys : null,
      cursor: keys.length < all.length ? keys.at(-1) : undefined,
    });
  }

  private serveKey({ request: { method, headers }, response, body }: Exchange, scope: string, key: string): void {
    const refuse = (status: number, code: string, error: string): void => sendJson(response, status, { error, code });
    const entries = this.entriesOf(scope);
    const { version = 0, base64 = "" } = entries.get(key) ?? {};
    if (method === "GET") {
      if (!version) return refuse(404, "not_found", "key not found");
      return void response.writeHead(200, { "x-fission-state-version": version }).end(Buffer.from(base64, "base64"));
    }
    if (headers["if-match"] !== undefined && Number(headers["if-match"]) !== version)
      return refuse(412, "version_conflict", "version precondition failed");
    if (method === "DELETE") entries.delete(key);
    else {
      const settings = this.claimantsOf(scope).map(({ spec }) => spec.state!);
      const least = (values: (number | undefined)[], fallback: number): number =>
        Math.min(...values.map((value) => value || fallback));
      const given = headers["x-fission-state-ttl"] as string | undefined;
      const seconds = least(
        given ? [secondsIn(given)] : settings.map(({ defaultTTL }) => secondsIn(defaultTTL)),
        Infinity,
      );
      if (given && secondsIn(given) === undefined)
        return refuse(400, "bad_request", "X-Fission-State-TTL must be a non-negative Go duration");
      if (
        body.length >
        least(
          settings.map(({ maxValueBytes }) => maxValueBytes),
          STATE_LIMITS.valueBytes,
        )
      )
        return refuse(413, "quota_value_bytes", "value exceeds the keyspace MaxValueBytes quota");
      if (
        !version &&
        entries.size >=
          least(
            settings.map(({ maxKeys }) => maxKeys),
            STATE_LIMITS.keys,
          )
      )
        return refuse(429, "quota_keys", "keyspace live-key quota exceeded");
      const expiresAt = seconds < Infinity ? Date.now() + 1000 * seconds : undefined;
      entries.set(key, { base64: body.toString("base64"), version: version + 1, expiresAt });
    }
    this.saved.changed();
    sendText(response, 204);
  }
}
