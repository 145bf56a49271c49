import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { ignoring } from "../../../cluster/api/errors";
import type { Stored } from "../../../cluster/api/objects";
import { SOCKET_TABLES } from "../../../cluster/sockets";
import { unmarked } from "../../../contracts/log-marks";
import {
  executorOf,
  FETCHER,
  functionSelector,
  GENERATION_LABEL,
  RUNTIME_PORT,
} from "../../../fission/components/workloads";
import { DEFAULTS } from "../../../fission/defaults";
import type { Release } from "../../../fission/releases";
import type { Context } from "../../context";
import { AT_ONCE } from "../../control-plane/objects";
import type { ServicePorts } from "../../hosts/cluster-dns";
import { SERVICES_VARIABLE } from "../../hosts/protocol";
import { containerCommand, requireHostRuntime } from "../../hosts/runtimes";
import type { LocalNode, PodDescription } from "../../node/local-node";
import { type LogEntry, PodLog } from "../../node/pod-log";
import { SecretVolumes } from "../../node/secret-volumes";
import type { Variables } from "../../node/variables";
import { containersOf } from "../deployments";
import type { Fetcher } from "../packages/fetcher";
import type { KeyedState } from "../store/keyed-state";
import { type Host, type HostPool, LoadError } from "./host-pool";

/** How long Fission's executor goes on asking a pod to load the code, and how often it has asked after a second. */
const RETRYING_MS = 30_000;
const QUICK_ATTEMPTS = 3;

export interface FunctionLogLine {
  readonly namespace: string;
  readonly function: string;
  readonly line: string;
}

export class MissingPackageError extends Error {
  constructor(name: string) {
    super(`package ${name} does not exist`);
  }
}

/** What a function's pod is made from. */
export interface PodTemplate {
  readonly fn: Stored<"Function">;
  /** Absent for a container. */
  readonly environment?: Stored<"Environment">;
  readonly variables: Variables;
  /** When those were read, if not just now. */
  readonly startedAt?: string;
}

export interface FunctionPod {
  readonly socketPath: string;
  readonly environmentUid?: string;
  /** Resolves when the API server has its Pod. */
  readonly shown: Promise<void>;
  /** Resolves when its Pod is asked to go. */
  readonly leaving: Promise<void>;
  readonly gone: Promise<void>;
  /** Lists that many connections from the router in the Pod's table of sockets. */
  showConnections(count: () => number): void;
  /** Asks its Pod to go, and leaves the process running. */
  evict(): Promise<unknown>;
  stop(): Promise<void>;
}

function timeoutOf({ spec }: Stored<"Function">): number {
  const { SpecializationTimeout = 0 } = spec.InvokeStrategy.ExecutionStrategy;
  return 1000 * Math.max(SpecializationTimeout, DEFAULTS.specializationSeconds);
}

/** As Linux prints it, with `count` connections from an address that stands for the router's. */
function socketTable(port: number, count: number): string {
  const end = (number: number): string => `0200000A:${number.toString(16).toUpperCase().padStart(4, "0")}`;
  const rows = Array.from({ length: count }, (_, row) => `   ${row}: ${end(port)} ${end(32768 + row)} 01\n`);
  return `  sl  local_address rem_address   st\n${rows.join("")}`;
}

function describePod({ fn, environment, startedAt }: PodTemplate, release: Release): PodDescription {
  const { name, namespace, generation, resourceVersion } = fn.metadata;
  const executorType = executorOf(fn);
  const isStamped = executorType === "poolmgr" && release.has("functionServices");
  const main = containersOf({ fn, environment })[0]!;
  return {
    name: `${executorType}-${name}-${randomBytes(4).toString("hex")}`,
    namespace,
    labels: {
      ...functionSelector(fn, environment),
      executorType,
      ...(isStamped && { [GENERATION_LABEL]: String(generation) }),
    },
    annotations: { functionResourceVersion: resourceVersion },
    state: startedAt ? { running: { startedAt } } : undefined,
    containers: environment && main.name !== FETCHER ? [main, { name: FETCHER, image: FETCHER }] : [main],
  };
}

/** Turns generic hosts into the pods of functions. */
export class FunctionPods {
  /** Known once every stand-in has its port. */
  services: ServicePorts = {};
  private readonly listeners = new Set<(line: FunctionLogLine) => void>();
  private readonly running = new Set<Host>();
  private readonly inspectPorts = new Map<string, number>();
  private readonly volumes: SecretVolumes;

  constructor(
    private readonly context: Context,
    readonly node: LocalNode,
    private readonly fetcher: Fetcher,
    readonly hosts: HostPool,
    private readonly firstInspectPort?: number,
    private readonly state?: KeyedState,
  ) {
    this.volumes = new SecretVolumes(context.store);
  }

  get count(): number {
    return this.running.size;
  }

  onLog(listener: (line: FunctionLogLine) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  log({ metadata }: Stored<"Function">, line: string): void {
    for (const listener of this.listeners) listener({ namespace: metadata.namespace, function: metadata.name, line });
  }

  async launch(template: PodTemplate): Promise<FunctionPod> {
    const { host, load } = await this.prepare(template, false);
    host.log.on("entry", ({ text }: LogEntry) => this.log(template.fn, unmarked(text).text));
    try {
      await load();
    } catch (error) {
      await host.stop();
      throw error;
    }
    return this.show(template, host);
  }

  /** Like `launch`, for a deploy that watches: a pod that refuses the code stays to be read until `signal` aborts. */
  async tryOut(template: PodTemplate, signal: AbortSignal): Promise<FunctionPod> {
    const { host, load } = await this.prepare(template, true);
    try {
      await load();
    } catch (error) {
      if (error instanceof LoadError) {
        const fetcherLog = new PodLog();
        const line = JSON.stringify({
          msg: "error specializing pod",
          error: `error specializing function pod: ${error.message}`,
        });
        for (let attempt = 0; attempt < QUICK_ATTEMPTS; attempt++) fetcherLog.write(line);
        const held = sleep(RETRYING_MS, undefined, { signal, ref: false }).catch(() => {});
        await Promise.all([held, this.show(template, host, { fetcherLog, held }).shown]);
      }
      await host.stop();
      throw error;
    }
    return this.show(template, host);
  }

  private async prepare(template: PodTemplate, isTrial: boolean): Promise<{ host: Host; load: () => Promise<void> }> {
    const { fn, environment, variables } = template;
    const { services } = this;
    if (!environment) {
      const host = await this.hosts.run(containerCommand(fn.spec), {
        ...variables,
        [SERVICES_VARIABLE]: JSON.stringify(services),
      });
      return { host, load: () => host.specialize(undefined, timeoutOf(fn)) };
    }
    const { packageref: { name = "", namespace } = {}, functionName = "" } = fn.spec.package;
    const runtime = requireHostRuntime(environment.spec.runtime.image);
    const pkg = this.context.store.get("Package", { name, namespace });
    if (!pkg) throw new MissingPackageError(name);

    const code = this.fetcher.deploymentOf(pkg, environment.spec.keeparchive);
    try {
      const filepath = await code.path;
      const host = await this.hosts.take(runtime, variables);
      void host.gone.then(() => code.release());
      const load = async (): Promise<void> => {
        await this.fetcher.copyConfiguration(fn, host.root);
        const envVersion = environment.spec.version;
        const inspectPort = runtime.language === "node" && !isTrial ? this.inspectPortOf(fn) : undefined;
        const { hostname, port } = new URL(this.context.api.server.url);
        const given = {
          KUBERNETES_SERVICE_HOST: hostname,
          KUBERNETES_SERVICE_PORT: port,
          ...(await this.state?.equip(fn, host.root)),
        };
        const specialization = {
          filepath,
          functionName,
          envVersion,
          variables: { ...given, ...variables },
          services,
          volumes: this.volumes.mount(environment.spec.runtime.podspec, fn.metadata.namespace, host.root, host.gone),
          isTrial,
          inspectPort,
        };
        await host.specialize(specialization, timeoutOf(fn));
      };
      return { host, load };
    } catch (error) {
      await code.release();
      throw error;
    }
  }

  /** A function keeps its port from one edit to the next, so that a debugger can attach again. */
  private inspectPortOf({ metadata: { namespace, name } }: Stored<"Function">): number | undefined {
    if (this.firstInspectPort === undefined) return undefined;
    const key = `${namespace}/${name}`;
    if (!this.inspectPorts.has(key)) this.inspectPorts.set(key, this.firstInspectPort + this.inspectPorts.size);
    return this.inspectPorts.get(key);
  }

  /** Keeps a Pod in the API server for as long as the process runs, or is `held`. Removing the Pod stops the process. */
  private show(template: PodTemplate, host: Host, refusal?: { fetcherLog: PodLog; held: Promise<void> }): FunctionPod {
    const { api, store, stopping, release } = this.context;
    const { socketPath, gone } = host;
    const pod = describePod(template, release);
    const report = (error: unknown): void => store.report(`Pod ${pod.name}`, error);
    const stopped = new AbortController();
    const stop = (): Promise<void> => (stopped.abort(), host.stop());
    let onLeaving = (): void => {};
    const leaving = new Promise<void>((resolve) => (onLeaving = resolve));
    const port = template.fn.spec.podspec?.containers[0]?.ports?.[0]?.containerPort ?? RUNTIME_PORT;
    const sidecars = new Map([[FETCHER, refusal?.fetcherLog ?? new PodLog()]]);
    let countConnections = (): number => 0;
    const showConnections = (count: () => number): void => void (countConnections = count);
    const sandbox = {
      log: host.log,
      sidecars,
      ports: { [port]: socketPath },
      readFile: (path: string) => (path === SOCKET_TABLES[0] ? socketTable(port, countConnections()) : undefined),
      onLeaving,
      onDeleted: () => void stop(),
    };
    // A namespace that is being deleted takes no new Pods.
    const shown = this.node.publish(pod, sandbox).catch(ignoring("forbidden")).catch(report);
    this.running.add(host);
    void gone.then(() => this.running.delete(host));
    // A pod outlives its container's crash, until Fission finds it idle.
    const outliveCrash = async (): Promise<void> => {
      if (refusal || stopped.signal.aborted || stopping.aborted) return;
      this.node.attach(pod, { ...sandbox, log: new PodLog(), previousLog: host.log });
      await this.node.reportRestart(pod, await host.exited);
      const idling = sleep(1000 * DEFAULTS.idleTimeoutSeconds, undefined, { signal: stopped.signal, ref: false });
      await Promise.race([idling.catch(() => {}), leaving]);
    };
    Promise.all([shown, gone, refusal?.held])
      .then(outliveCrash)
      .then(() => (stopping.aborted ? undefined : api.delete("Pod", pod, AT_ONCE)))
      .catch(report);
    const evict = (): Promise<unknown> => shown.then(() => api.delete("Pod", pod));
    const environmentUid = template.environment?.metadata.uid;
    return { socketPath, environmentUid, shown, leaving, gone, showConnections, evict, stop };
  }
}
