import { randomBytes } from "node:crypto";
import type { Context } from "../context";
import { ignoring } from "../control-plane/api";
import type { Stored } from "../control-plane/objects";
import type { ServicePorts } from "../hosts/cluster-dns";
import { runtimeOf } from "../hosts/runtimes";
import type { LocalNode } from "../node/local-node";
import type { LogEntry } from "../node/pod-log";
import type { Variables } from "../node/variables";
import type { Fetcher } from "./fetcher";
import type { Host, HostPool } from "./host-pool";

const MINIMUM_SPECIALIZATION_SECONDS = 120;

export interface FunctionLogLine {
  readonly namespace: string;
  readonly function: string;
  readonly line: string;
}

/** What a function's pod is made from. */
export interface PodTemplate {
  readonly fn: Stored<"Function">;
  readonly environment: Stored<"Environment">;
  readonly variables: Variables;
}

/** Turns generic hosts into the pods of functions. */
export class FunctionPods {
  /** Known once every stand-in has its port. */
  services: ServicePorts = {};
  private readonly listeners = new Set<(line: FunctionLogLine) => void>();
  private readonly running = new Set<Host>();

  constructor(
    private readonly context: Context,
    private readonly node: LocalNode,
    private readonly fetcher: Fetcher,
    readonly hosts: HostPool,
  ) {}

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

  async launch(template: PodTemplate): Promise<Host> {
    const { fn, environment, variables } = template;
    const { packageref: { name = "", namespace } = {}, functionName = "" } = fn.spec.package;
    const runtime = runtimeOf(environment.spec.runtime.image);
    const pkg = this.context.store.get("Package", { name, namespace });
    if (!pkg) throw new Error(`package ${name} does not exist`);

    const code = this.fetcher.deploymentOf(pkg, environment.spec.keeparchive);
    let host: Host | undefined;
    try {
      const filepath = await code.path;
      host = await this.hosts.take(runtime, variables);
      host.log.on("entry", ({ text }: LogEntry) => this.log(fn, text));
      await this.fetcher.copyConfiguration(fn, host.root);
      const { SpecializationTimeout = 0 } = fn.spec.InvokeStrategy.ExecutionStrategy;
      const timeoutMs = 1000 * Math.max(SpecializationTimeout, MINIMUM_SPECIALIZATION_SECONDS);
      const envVersion = environment.spec.version;
      await host.specialize({ filepath, functionName, envVersion, variables, services: this.services }, timeoutMs);
    } catch (error) {
      await host?.stop();
      await code.release();
      throw error;
    }
    this.show(template, host)
      .catch((error: unknown) => this.context.store.report(`Pod of ${fn.metadata.name}`, error))
      .finally(() => void host.gone.then(() => code.release()));
    return host;
  }

  /** Keeps a Pod in the API server for as long as the process runs. Deleting the Pod stops the process. */
  private async show({ fn, environment }: PodTemplate, host: Host): Promise<void> {
    const { name, namespace, uid } = fn.metadata;
    const executorType = fn.spec.InvokeStrategy.ExecutionStrategy.ExecutorType;
    const pod = {
      name: `${executorType}-${name}-${randomBytes(4).toString("hex")}`,
      namespace,
      labels: {
        functionName: name,
        functionNamespace: namespace,
        functionUid: uid,
        environmentName: environment.metadata.name,
        environmentNamespace: environment.metadata.namespace,
        executorType,
      },
      container: { name: environment.metadata.name, image: environment.spec.runtime.image },
    };
    this.running.add(host);
    void host.gone.then(() => this.running.delete(host));
    // A namespace that is being deleted takes no new Pods.
    await this.node.publish(pod, { log: host.log }, () => void host.stop()).catch(ignoring(403));
    await host.gone;
    if (!this.context.stopping.aborted) await this.context.api.delete("Pod", pod);
  }
}
