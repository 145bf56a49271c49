import { once } from "node:events";
import { mkdtemp } from "node:fs/promises";
import path from "node:path";
import type { Readable } from "node:stream";
import { startProcess, type TetheredProcess } from "../../../base/processes";
import type { Context } from "../../context";
import { remove } from "../../folder";
import { READY_DESCRIPTOR, REFUSED, SOCKET, type Specialization } from "../../hosts/protocol";
import type { HostRuntime } from "../../hosts/runtimes";
import { PodLog } from "../../node/pod-log";
import { baseVariables, type Variables } from "../../node/variables";

/** Variables that a runtime reads before any of its code runs, so a host that has already started would miss them. */
const READ_AT_START = /^(NODE_|PYTHON|GO[A-Z]|LD_|LC_|SSL_|OPENSSL_|UV_|FLASK_|TZ$|LANG$|LOCAL_)/;

/** Starting the next spare competes for the processor with the cold start that took the last one. */
const REFILL_DELAY_MS = 50;

export class LoadError extends Error {
  constructor(
    readonly log: PodLog,
    readonly exitCode: number = 1,
  ) {
    super("the runtime could not load the code");
  }
}

/** One process of a language runtime, in a folder of its own. */
export class Host {
  readonly log = new PodLog();
  readonly socketPath: string;
  /** Resolves when the process and its folder are gone. */
  readonly gone: Promise<void>;
  /** Resolves with the exit code. */
  readonly exited: Promise<number>;
  private readonly process: TetheredProcess;

  constructor(
    [command, ...args]: readonly [string, ...string[]],
    readonly root: string,
    variables: Variables,
  ) {
    this.socketPath = path.join(root, SOCKET);
    const env = { ...baseVariables(root), ...variables };
    this.process = startProcess(command, args, { cwd: root, env, onLine: (line) => this.log.write(line) });
    this.exited = this.process.exited;
    this.gone = this.exited.then(() => this.log.end()).then(() => remove(root));
  }

  /** A container takes no Specialization. */
  async specialize(specialization: Specialization | undefined, timeoutMs: number): Promise<void> {
    const { child, exited } = this.process;
    const ready = once(child.stdio[READY_DESCRIPTOR] as Readable, "data", { signal: AbortSignal.timeout(timeoutMs) });
    child.stdin?.end(JSON.stringify(specialization));
    const outcome = await Promise.race([ready, exited]);
    if (typeof outcome === "number") throw new LoadError(this.log, outcome);
    if (String(outcome[0]) === REFUSED) throw new LoadError(this.log);
  }

  async stop(): Promise<void> {
    await this.process.stop();
    await this.gone;
  }
}

/** Keeps one generic host started for each runtime in use, however many Environments and Functions there are. */
export class HostPool {
  private readonly spares = new Map<HostRuntime, Promise<Host | undefined>>();
  private readonly hosts = new Set<Host>();

  constructor(private readonly context: Context) {
    context.onStop(() => Promise.all([...this.hosts].map((host) => host.stop())));
  }

  warm(runtime: HostRuntime): void {
    if (this.spares.has(runtime)) return;
    // A host that cannot start is reported to the first call that needs one.
    this.spares.set(
      runtime,
      this.start(runtime, {}).catch(() => undefined),
    );
  }

  async take(runtime: HostRuntime, variables: Variables): Promise<Host> {
    if (Object.keys(variables).some((name) => READ_AT_START.test(name))) return this.start(runtime, variables);
    const promised = this.spares.get(runtime);
    this.spares.delete(runtime);
    setTimeout(() => this.warm(runtime), REFILL_DELAY_MS).unref();
    const spare = await promised;
    return spare && !spare.log.ended ? spare : this.start(runtime, {});
  }

  private async start(runtime: HostRuntime, variables: Variables): Promise<Host> {
    return this.run(await runtime.hostCommand(this.context.log), variables);
  }

  async run(command: readonly [string, ...string[]], variables: Variables): Promise<Host> {
    const { folder, stopping } = this.context;
    stopping.throwIfAborted();
    const root = await mkdtemp(path.join(folder.scratch, "pod-"));
    stopping.throwIfAborted();
    const host = new Host(command, root, { ...this.context.podVariables, ...variables });
    this.hosts.add(host);
    void host.gone.then(() => this.hosts.delete(host));
    return host;
  }
}
