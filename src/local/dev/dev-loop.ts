import { on } from "node:events";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { watch, type FSWatcher } from "chokidar";
import { messageOf } from "../../user-error";
import type { LocalCluster } from "../cluster";
import type { Log } from "../log";
import { Deployer, type DeployerOptions } from "./deployer";
import { isWithin, LiveCode } from "./live-code";
import { readProjectSettings } from "./synth";

/** Outside function code, only these files start a deploy. A log or an editor's swap file must not. */
const APP_FILE = /(\.([cm]?[jt]sx?|json|ya?ml|tfvars|py|go|sql|env)|\/requirements\.txt|\/go\.mod|\/\.fissionignore)$/;
const UNWATCHED_FOLDER =
  /(^|\/)(node_modules|cdktf\.out|__pycache__|\.git|\.gen|\.venv|\.terraform|\.cdktf-fission)(\/|$)/;

/** Editors save in several steps. */
const SETTLE_MS = 15;

/** The watcher drops a file's changes for 50 ms after reporting one, so look again after that. */
const SECOND_LOOK_MS = 80;

export interface DevLoopOptions extends DeployerOptions {
  readonly error: Log;
  readonly onDeployed: (outputs: Record<string, string>) => Promise<void>;
}

/** Deploys the app, then follows edits: function code goes straight to the cluster, and the rest through Terraform. */
export class DevLoop {
  private readonly deployer: Deployer;
  private readonly watcher: FSWatcher;
  private readonly edited = new Set<string>();
  private code: LiveCode[] = [];
  private appFiles: string[] = [];
  private isDeployed = false;
  private lastError?: string;

  constructor(
    private readonly cluster: LocalCluster,
    private readonly options: DevLoopOptions,
  ) {
    this.deployer = new Deployer(cluster, options);
    const ignored = (file: string): boolean => UNWATCHED_FOLDER.test(path.relative(options.project, file));
    this.watcher = watch(options.project, { ignored, ignoreInitial: true, ignorePermissionErrors: true });
    this.watcher.on("all", (_, file) => this.edited.add(file));
    this.watcher.on("error", (error) => options.warn(`Cannot watch for edits: ${messageOf(error)}`));
  }

  /** Resolves once the signal is aborted. */
  async run(): Promise<void> {
    const { signal } = this.options;
    const wakeUps = on(this.watcher, "all", { signal });
    try {
      await this.deploy();
      while (!(await wakeUps.next()).done) {
        if (this.edited.size > 0) await this.followEdits();
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      await this.watcher.close();
    }
  }

  private async followEdits(): Promise<void> {
    await sleep(SETTLE_MS);
    const files = [...this.edited];
    this.edited.clear();
    const touched = this.code.filter((code) => files.some((file) => code.covers(file)));
    const live = touched.filter(({ isPacked }) => !isPacked);
    this.lastError = undefined;
    const isServed = await this.serve(live);
    await sleep(SECOND_LOOK_MS);
    await this.serve(live);

    const isAppFile = (file: string): boolean =>
      this.appFiles.includes(file) || (APP_FILE.test(file) && !touched.some((code) => code.covers(file)));
    const mayMendDeploy = !this.isDeployed && (isServed || files.some((file) => APP_FILE.test(file)));
    if (files.some(isAppFile) || live.length < touched.length || mayMendDeploy) await this.deploy();
  }

  private async serve(sources: readonly LiveCode[]): Promise<boolean> {
    let isServed = false;
    for (const code of sources) {
      try {
        if (!(await code.serve(this.cluster))) continue;
        this.watch(code);
        this.options.log(`Serving the new code of ${code.origin.name}`);
        isServed = true;
      } catch (error) {
        this.report(error);
      }
    }
    return isServed;
  }

  private async deploy(): Promise<void> {
    const { project, log, onDeployed } = this.options;
    log("Deploying");
    this.isDeployed = false;
    this.lastError = undefined;
    this.edited.clear();
    try {
      const { app } = await readProjectSettings(project);
      // These count as the app even if a Package is made of the whole project.
      this.appFiles = ["cdktf.json", ...app.split(/\s+/)].map((word) => path.resolve(project, word));
      const stacks = await this.deployer.prepare();
      this.code = stacks
        .flatMap(({ description }) => description.packages)
        .flatMap(({ name, namespace, source }) => (source ? new LiveCode({ name, namespace, source }, project) : []));
      for (const code of this.code) {
        this.watch(code);
        // It may have been saved after the app read it.
        if ([...this.edited].some((file) => code.covers(file))) code.forget();
      }
      const outputs = await this.deployer.apply(stacks);
      await this.cluster.codeOverrides.clear();
      this.isDeployed = true;
      await onDeployed(outputs);
    } catch (error) {
      this.report(error);
    }
    if (!this.options.signal.aborted) log("Watching for edits. Press Ctrl-C to stop.");
  }

  private watch({ watchPaths }: LiveCode): void {
    this.watcher.add(watchPaths.filter((file) => !isWithin(file, this.options.project)));
  }

  private report(error: unknown): void {
    const message = messageOf(error);
    if (!this.options.signal.aborted && message !== this.lastError) this.options.error(message);
    this.lastError = message;
  }
}
