import { on } from "node:events";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { watch, type FSWatcher } from "chokidar";
import type { Reading } from "../../archive/reading";
import type { Log } from "../../base/log";
import { messageOf, UserError } from "../../base/user-error";
import { readProjectSettings, type Stack } from "../../deploy/synth";
import { TYPES_FILE } from "../../deploy/types/types-file";
import type { LocalCluster } from "../cluster";
import { AppOutputs } from "./app-outputs";
import { Deployer, type DeployerOptions } from "./deployer";
import { isWithin, LiveCode, type Outcome } from "./live-code";

/** Outside function code, only these files start a deploy. A log or an editor's swap file must not. */
const APP_FILE =
  /(\.([cm]?[jt]sx?|json|ya?ml|tf|tfvars|py|go|sql|env)|\/requirements\.txt|\/go\.mod|\/\.fissionignore)$/;
const UNWATCHED_FOLDER =
  /(^|\/)(node_modules|cdktf\.out|__pycache__|\.git|\.gen|\.venv|\.terraform|\.cdktf-fission)(\/|$)/;

/** Editors save in several steps. */
const SETTLE_MS = 15;

/** The watcher drops a file's changes for 50 ms after reporting one, so look again after that. */
const SECOND_LOOK_MS = 80;

export interface DevLoopOptions extends DeployerOptions {
  readonly error: Log;
  /** After each deploy, by `stack.output`. One that failed has no outputs. */
  readonly onDeployed: (outputs?: Record<string, string>) => Promise<void>;
}

/** Deploys the app, then follows edits: function code goes straight to the cluster, and the rest through Terraform. */
export class DevLoop {
  private readonly deployer: Deployer;
  private readonly watcher: FSWatcher;
  private readonly edited = new Set<string>();
  private readonly appOutputs = new AppOutputs();
  /** The paths that any code has depended on, whether or not it could be read. */
  private readonly codePaths = new Set<string>();
  /** The warnings that have been given, so that each save does not repeat it. */
  private readonly said = new Set<string>();
  private code: LiveCode[] = [];
  private appFiles: string[] = [];
  private isDeployed = false;
  private lastError?: string;

  constructor(
    private readonly cluster: LocalCluster,
    private readonly options: DevLoopOptions,
  ) {
    this.deployer = new Deployer(cluster, options);
    // A deploy writes the types, which must not start the next.
    const ignored = (file: string): boolean =>
      UNWATCHED_FOLDER.test(path.relative(options.project, file)) || file === path.join(options.project, TYPES_FILE);
    this.watcher = watch(options.project, { ignored, ignoreInitial: true, ignorePermissionErrors: true });
    this.watcher.on("all", (_, file) => this.edited.add(file));
    this.watcher.on("error", (error) => options.warn(`Cannot watch for edits: ${messageOf(error)}`));
  }

  /** Resolves once the signal is aborted, with whether the last deploy ended well. */
  async run(): Promise<boolean> {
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
    return this.isDeployed;
  }

  private async followEdits(): Promise<void> {
    await sleep(SETTLE_MS);
    const files = [...this.edited];
    this.edited.clear();
    const touched = this.code.filter((code) => files.some((file) => code.covers(file)));
    this.lastError = undefined;
    const outcomes = await this.serve(touched);
    await sleep(SECOND_LOOK_MS);
    outcomes.push(...(await this.serve(touched)));

    const isAppFile = (file: string): boolean =>
      this.appFiles.includes(file) || (APP_FILE.test(file) && !touched.some((code) => code.covers(file)));
    const mayMend = (file: string): boolean =>
      APP_FILE.test(file) || [...this.codePaths].some((root) => isWithin(file, root));
    if (files.some(isAppFile) || outcomes.includes("needs deploy") || (!this.isDeployed && files.some(mayMend)))
      await this.deploy();
  }

  private async serve(sources: readonly LiveCode[]): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    for (const code of sources) {
      try {
        outcomes.push(await code.serve(this.cluster));
        if (outcomes.at(-1) === "served") this.options.log(`Serving the new code of ${code.origin.name}`);
      } catch (error) {
        this.report(new UserError(`${code.origin.construct}: ${messageOf(error)}`));
      }
    }
    return outcomes;
  }

  private async deploy(): Promise<void> {
    const { project, seedFiles, log, onDeployed } = this.options;
    log("Deploying");
    this.isDeployed = false;
    this.lastError = undefined;
    this.edited.clear();
    let outputs: Record<string, string> | undefined;
    try {
      const { app } = readProjectSettings(project);
      // These count as the app even if a Package is made of the whole project.
      this.appFiles = ["cdktf.json", ...app.split(/\s+/), ...seedFiles].map((word) => path.resolve(project, word));
      seedFiles.forEach((file) => this.watch(path.resolve(project, file)));
      const stacks = await this.deployer.prepare((file) => this.watch(file)).finally(() => this.passOverAppOutputs());
      this.follow(stacks);
      const applied = await this.deployer.apply(stacks);
      outputs = Object.fromEntries(
        applied.flatMap((stack) =>
          Object.entries(stack.outputs).map(([name, text]) => [`${stack.name}.${name}`, text]),
        ),
      );
      await this.cluster.codeOverrides.clear();
      this.isDeployed = true;
    } catch (error) {
      this.report(error);
    }
    if (this.options.signal.aborted) return;
    await onDeployed(outputs).catch((error: unknown) => this.report(error));
    log("Watching for edits. Press Ctrl-C to stop.");
  }

  private async passOverAppOutputs(): Promise<void> {
    await sleep(SECOND_LOOK_MS);
    for (const file of this.appOutputs.among([...this.edited])) this.edited.delete(file);
  }

  private follow(stacks: readonly Stack[]): void {
    const { project: base, isDebugged, warn } = this.options;
    const packages = stacks.flatMap(({ description }) => description.packages);
    let isFirstReading = true;
    this.code = packages.flatMap(({ source, ...described }) => {
      const notify: Reading["notify"] = (_, message) => {
        const line = `${described.construct}: ${message}`;
        // The synth has given the first ones, or was told not to.
        if (!isFirstReading && !this.said.has(line)) warn(line);
        this.said.add(line);
      };
      return source
        ? new LiveCode({ ...described, source }, { base, isDebugged, notify, watch: (file) => this.watch(file) })
        : [];
    });
    isFirstReading = false;
    // It may have been saved after the app read it.
    for (const code of this.code) if ([...this.edited].some((file) => code.covers(file))) code.forget();
  }

  private watch(file: string): void {
    if (!this.codePaths.has(file) && !isWithin(file, this.options.project)) this.watcher.add(file);
    this.codePaths.add(file);
  }

  private report(error: unknown): void {
    const message = messageOf(error);
    if (!this.options.signal.aborted && message !== this.lastError) this.options.error(message);
    this.lastError = message;
  }
}
