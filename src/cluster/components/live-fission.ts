/** The Fission of a cluster, as its executor shows it. */
import { text } from "node:stream/consumers";
import { sha256Hex } from "../../base/bytes";
import { EXECUTOR_LABELS, EXECUTOR_PORT } from "../../fission/components/services";
import type { Release } from "../../fission/releases";
import type { Cluster } from "../api/client";
import { ClusterError } from "../api/errors";
import { send } from "../api/http";
import { type Pod, settingOf } from "../api/objects";
import { findReadyPod, forwardToPod } from "../api/port-forward";
import type { FissionFunction } from "../deployed/functions";
import { describeRoles, missingPermissions, type Permission } from "../permissions";
import { selectorOf } from "../pods";
import type { Session } from "../session";
import { readRelease } from "./installation";
import { loadSigner, type Signer } from "./signer";

/** Fission ends a start after the function's own time-out, and this is only for a connection that died. */
const SILENCE_MS = 3_600_000;

/** Only the local cluster answers so, for what it stores and cannot run. */
const NOT_IMPLEMENTED = 501;

export interface Reply {
  readonly status: number;
  readonly body: string;
}

export class LiveFission implements Session {
  readonly namespace: string;
  readonly fissionNamespace: string;
  private knownRelease?: Promise<Release | undefined>;
  private signer?: Promise<Signer>;

  static async find(cluster: Cluster, subject: Omit<Session, "cluster">): Promise<LiveFission> {
    const executor = await findReadyPod(cluster, {
      namespace: subject.fissionNamespace,
      labelSelector: selectorOf(EXECUTOR_LABELS),
    });
    return new LiveFission(cluster, subject, executor);
  }

  private constructor(
    readonly cluster: Cluster,
    subject: Omit<Session, "cluster">,
    private readonly executor: Pod,
  ) {
    this.namespace = subject.namespace;
    this.fissionNamespace = subject.fissionNamespace;
  }

  setting(name: string): string | undefined {
    return settingOf(this.executor.spec, name);
  }

  /** Undefined if nothing that the user may read names it. */
  release(): Promise<Release | undefined> {
    return (this.knownRelease ??= readRelease(this, this.executor.spec));
  }

  /** Where the functions' pods run. The chart can move those of `default`, and its builders, elsewhere. */
  get podNamespace(): string {
    return (this.namespace === "default" && this.setting("FISSION_FUNCTION_NAMESPACE")) || this.namespace;
  }

  get builderNamespace(): string {
    return (this.namespace === "default" && this.setting("FISSION_BUILDER_NAMESPACE")) || this.namespace;
  }

  /** Asked beforehand, so that a step does not stop halfway and leave something behind. */
  async require(permissions: readonly Omit<Permission, "namespace">[]): Promise<void> {
    const placed = permissions.map((permission) => ({ ...permission, namespace: this.podNamespace }));
    const missing = await missingPermissions(this, placed);
    if (missing.length > 0) throw new ClusterError("forbidden", `The deployer needs ${describeRoles(missing)}.`);
  }

  /** Has the executor load the function into a pod, or create its Deployment. No handler is called. */
  start(fn: FissionFunction, signal: AbortSignal): Promise<Reply> {
    return this.callExecutor("/v2/getServiceForFunction", fn, signal);
  }

  /** Tells the executor that the pod at `address` is free, or it would remember the pod for ever. */
  async untap(fn: FissionFunction, address: string): Promise<void> {
    await this.callExecutor("/v2/unTapService", {
      FnMetadata: fn.metadata,
      FnExecutorType: "poolmgr",
      ServiceURL: address,
    });
  }

  private async callExecutor(path: string, value: object, signal?: AbortSignal): Promise<Reply> {
    const { cluster, executor } = this;
    const signer = await (this.signer ??= loadSigner(
      cluster,
      "executor",
      [this.fissionNamespace, this.namespace],
      executor,
    ));
    const tunnel = await forwardToPod(cluster, executor, EXECUTOR_PORT);
    try {
      const body = JSON.stringify(value);
      const headers = signer.headers({ method: "POST", uri: path, bodyHash: sha256Hex(body) });
      const request = { method: "POST", path, headers, body, signal, timeout: SILENCE_MS, agent: false };
      const response = await send(tunnel.url, request);
      const reply = { status: response.statusCode ?? 0, body: (await text(response)).trim() };
      if (reply.status === 401) throw signer.rejection();
      if (reply.status === NOT_IMPLEMENTED) throw new ClusterError("refused", reply.body);
      return reply;
    } catch (error) {
      throw error instanceof ClusterError ? error : tunnel.explain(error);
    } finally {
      await tunnel.close();
    }
  }
}

/** Runs `work` while the executor starts `fn`. `outcome` gives the executor's reply once `replied` is aborted. */
export async function whileStarting<T>(
  fission: LiveFission,
  fn: FissionFunction,
  work: (outcome: () => Reply | undefined, replied: AbortSignal) => Promise<T>,
): Promise<T> {
  const [stop, replied] = [new AbortController(), new AbortController()];
  let outcome = (): Reply | undefined => undefined;
  const starting = fission.start(fn, stop.signal).then(
    (reply) => (outcome = () => reply),
    (error: Error) =>
      (outcome = () => {
        throw error;
      }),
  );
  void starting.then(() => replied.abort());
  try {
    return await work(() => outcome(), replied.signal);
  } finally {
    stop.abort();
    await starting;
  }
}
