import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import type { Log } from "../../base/log";
import { messageOf } from "../../base/user-error";
import { ignoring } from "../../cluster/api/errors";
import { DEV_VARIABLES, emptyDescription } from "../../contracts/stack-description";
import { type TerraformConfig, writeConfig } from "../../contracts/terraform-config";
import { Progress } from "../../deploy/progress";
import { StackRun } from "../../deploy/stack-run";
import { choose, type Stack, synthesize } from "../../deploy/synth";
import type { TerraformOptions } from "../../deploy/terraform";
import { TYPES_FILE, TypesFile } from "../../deploy/types/types-file";
import type { LocalCluster } from "../cluster";
import { remove } from "../folder";
import { assumedNamespaces } from "./namespaces";
import { redirect, withoutAmbientSettings } from "./redirect";
import type { DeployedStack } from "./run-variables";
import { applySeeds, readSeeds } from "./seeds";

export interface DeployerOptions extends Pick<TerraformOptions, "variables" | "variableFiles" | "signal"> {
  readonly project: string;
  /** Gets `out/` and `state/`. */
  readonly directory: string;
  readonly allowed: readonly string[];
  /** The stacks to deploy, with those that they depend on. Empty for all. */
  readonly stackNames: readonly string[];
  /** Files of Secrets and ConfigMaps that are to exist. */
  readonly seedFiles: readonly string[];
  readonly isDebugged: boolean;
  readonly log: Log;
  readonly warn: Log;
}

export interface AppliedStack extends DeployedStack {
  readonly name: string;
  /** As they may be shown. */
  readonly outputs: Readonly<Record<string, string>>;
}

/** Deploys a project's app to the local cluster, with state of its own. */
export class Deployer {
  /** It leads to the local cluster, and to no other. */
  readonly env: NodeJS.ProcessEnv;
  /** The stacks that this process has deployed. The first deploy of each is a full one, as the cluster has restarted. */
  private readonly deployed = new Set<string>();
  private readonly states: string;
  private declared: readonly string[] = [];

  constructor(
    private readonly cluster: LocalCluster,
    private readonly options: DeployerOptions,
  ) {
    this.env = { ...withoutAmbientSettings(process.env), ...cluster.env };
    this.states = path.join(options.directory, "state");
  }

  /**
   * Synthesizes, and redirects every chosen stack, so that one refusal keeps them all from being applied. `watch` is
   * told of the paths that the code depends on, even if that fails.
   */
  async prepare(watch: (file: string) => void): Promise<Stack[]> {
    const { directory, isDebugged, stackNames } = this.options;
    const [outdir, watchList] = [path.join(directory, "out"), path.join(directory, "watched")];
    const env = {
      ...this.env,
      [DEV_VARIABLES.watchList]: watchList,
      [DEV_VARIABLES.isLocal]: "1",
      [DEV_VARIABLES.runsHere]: "1",
      [DEV_VARIABLES.isDebugged]: isDebugged ? "1" : "",
    };
    await writeFile(watchList, "");
    const report = async (): Promise<void> =>
      (await readFile(watchList, "utf8")).split("\0").slice(0, -1).forEach(watch);
    // The library warns when KUBE_CONFIG_PATH and the provider disagree, but dev replaces both.
    const all = await synthesize({ ...this.options, outdir, env, mootWarnings: ["split-cluster"] }).finally(report);
    this.declared = all.map(({ name }) => name);
    await this.updateTypes(all).catch((error: unknown) => this.options.warn(messageOf(error)));
    // The local cluster has its Fission.
    const stacks = choose(all, stackNames).filter(({ name, description }) => {
      if (description.installations.length > 0) this.options.log(`Skipping stack ${name}, which installs Fission`);
      return description.installations.length === 0;
    });
    const redirection = {
      kubeconfigPath: this.cluster.kubeconfigPath,
      stackNames: stacks.map(({ name }) => name),
      stateFileOf: (name: string) => path.join(this.states, name, "terraform.tfstate"),
      allowed: this.options.allowed,
    };
    return stacks.map((stack) => ({ ...stack, config: redirect(stack, redirection) }));
  }

  async apply(stacks: readonly Stack[]): Promise<AppliedStack[]> {
    await mkdir(this.states, { recursive: true });
    for (const name of await readdir(this.states)) {
      if (!this.declared.includes(name)) await this.destroy(name);
    }
    for (const name of assumedNamespaces(stacks)) {
      await this.cluster.api.create("Namespace", { metadata: { name } }).catch(ignoring("conflict"));
    }
    const used = new Set(stacks.flatMap(({ description }) => description.namespaces.map(({ name }) => name)));
    await applySeeds(this.cluster.api, readSeeds(this.options.seedFiles), [...used]);

    const applied: AppliedStack[] = [];
    for (const stack of stacks) {
      const { terraform, provider, variable } = stack.config;
      await mkdir(path.join(this.states, stack.name), { recursive: true });
      await writeFile(this.emptyConfigOf(stack.name), JSON.stringify({ terraform, provider, variable }));
      applied.push(await this.applyStack(stack));
    }
    return applied;
  }

  /** Only in a project that has asked for the file. */
  private async updateTypes(stacks: readonly Stack[]): Promise<void> {
    const file = new TypesFile(this.options.project, stacks);
    if (file.status !== "stale") return;
    await file.write();
    this.options.log(`Updated ${TYPES_FILE}`);
  }

  private async applyStack(stack: Stack): Promise<AppliedStack> {
    const { log } = this.options;
    const run = new StackRun(stack, {
      ...this.options,
      env: this.env,
      initFlags: ["-upgrade", "-reconfigure"],
      folder: path.join(this.states, stack.name),
      onlyChanged: this.deployed.has(stack.name),
    });
    this.deployed.add(stack.name);
    const progress = new Progress(stack.description, {
      onNote: log,
      onPhase: (subject, phase) => log(`${subject}: ${phase}`),
    });
    try {
      await writeConfig(stack.directory, stack.config);
      await run.plan();
      const outputs = await run.apply((message) => progress.take(message));
      return { name: stack.name, description: stack.description, outputs, values: run.values };
    } finally {
      await run.discard();
    }
  }

  /** A stack's providers with no resources, kept so that the stack can be destroyed once the app drops it. */
  private emptyConfigOf(name: string): string {
    return path.join(this.states, name, "empty.json");
  }

  private async destroy(name: string): Promise<void> {
    if (!existsSync(this.emptyConfigOf(name))) return;
    const config = JSON.parse(await readFile(this.emptyConfigOf(name), "utf8")) as TerraformConfig;
    const directory = path.join(this.options.directory, "out", "stacks", name);
    this.deployed.delete(name);
    await this.applyStack({ name, config, directory, description: emptyDescription(name), dependencies: [] });
    await remove(path.join(this.states, name));
  }
}
