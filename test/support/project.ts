/** A CDKTF stack that a test redefines and applies, through real Terraform, to a cluster. */
import fs from "node:fs";
import path from "node:path";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { App, LocalBackend, TerraformOutput, TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { expect } from "vitest";
import * as fission from "../../constructs";
import type { LocalCluster } from "../../src/local/cluster";
import { folder } from "./files";
import { residentProviders } from "./resident-providers";
import { cleanEnv, type Run, start, succeed } from "./terraform";

/** Adds constructs, and returns the stack's outputs. */
export type Definition = (stack: TerraformStack) => Record<string, string> | void;

export const APPLIERS = ["kubernetes", "kubectl"] as const;

/** Each scenario runs once with each applier: see vitest.config.mts. */
export const APPLIER = (process.env.TEST_APPLIER ?? "kubernetes") as fission.Applier;

export interface ProjectOptions extends fission.ConfigureOptions {
  env?: Record<string, string>;
  readonly providerVersion?: string;
  /** Another deployer's credentials. */
  readonly kubeconfigPath?: string;
  /** For a stack with one provider of each kind, whose Terraform is never interrupted. */
  readonly hasResidentProviders?: boolean;
  /** Another release of the library. */
  readonly library?: typeof fission;
}

export type TestCluster = Pick<LocalCluster, "kubeconfigPath" | "routerUrl" | "env">;

export class Project {
  readonly directory = folder();
  readonly stackDirectory: string;
  private initializedFor = "";
  private providerEnv: Record<string, string> = {};

  constructor(
    readonly cluster: TestCluster,
    readonly id: string,
    public options: ProjectOptions = {},
  ) {
    this.stackDirectory = path.join(this.directory, "stacks", id);
  }

  private get kubeconfigPath(): string {
    return this.options.kubeconfigPath ?? this.cluster.kubeconfigPath;
  }

  get statePath(): string {
    return path.join(this.directory, "terraform.tfstate");
  }

  get state(): any {
    return JSON.parse(fs.readFileSync(this.statePath, "utf8"));
  }

  get outputs(): Record<string, string> {
    return Object.fromEntries(Object.entries<any>(this.state.outputs).map(([name, { value }]) => [name, value]));
  }

  /** The empty stack, which may also stand beside another project's in that one's app. */
  addStackTo(app: Construct): TerraformStack {
    const { providerVersion, library = fission, ...settings } = this.options;
    delete settings.kubeconfigPath;
    delete settings.env;
    delete settings.hasResidentProviders;
    const stack = new TerraformStack(app, this.id);
    new LocalBackend(stack, { path: this.statePath });
    new KubernetesProvider(stack, "k8s", { configPath: this.kubeconfigPath });
    if (providerVersion) stack.addOverride("terraform.required_providers.kubernetes.version", providerVersion);
    library.configure(stack, { routerUrl: this.cluster.routerUrl, ...settings });
    return stack;
  }

  async synth(define: Definition): Promise<void> {
    const { applier, previousApplier, providerVersion, hasResidentProviders } = this.options;
    const app = new App({ outdir: this.directory });
    const stack = this.addStackTo(app);
    for (const [name, value] of Object.entries(define(stack) ?? {})) {
      new TerraformOutput(stack, `output-${name}`, { value }).overrideLogicalId(name);
    }
    app.synth();
    if (hasResidentProviders) this.providerEnv = await residentProviders(this.kubeconfigPath);
    const providers = JSON.stringify([applier, previousApplier, providerVersion]);
    if (providers !== this.initializedFor) await succeed(this.start("init", "-upgrade").done);
    this.initializedFor = providers;
  }

  start(command: string, ...args: string[]): ReturnType<typeof start> {
    return this.terraform([command, "-no-color", "-input=false", ...args]);
  }

  /** Any other Terraform command. */
  run(...args: string[]): Promise<Run> {
    return this.terraform(args).done;
  }

  private terraform(args: string[]): ReturnType<typeof start> {
    // The kubectl provider caches API discovery under the home folder.
    const own = { HOME: this.directory, KUBE_CONFIG_PATH: this.kubeconfigPath };
    const env = cleanEnv({ ...this.cluster.env, ...own, ...this.providerEnv, ...this.options.env });
    // Nothing here calls a registry, and each step's Node would parse the whole bundle.
    delete env.NODE_EXTRA_CA_CERTS;
    return start(env.TERRAFORM_BINARY_NAME!, args, this.stackDirectory, env);
  }

  async tryDeploy(define?: Definition, ...args: string[]): Promise<Run> {
    if (define) await this.synth(define);
    return this.start("apply", "-auto-approve", ...args).done;
  }

  deploy(define?: Definition, ...args: string[]): Promise<Run> {
    return succeed(this.tryDeploy(define, ...args));
  }

  /** The text of a deploy that must fail. */
  async failToDeploy(define?: Definition): Promise<string> {
    const run = await this.tryDeploy(define);
    expect(run.code, run.output).toBe(1);
    return run.text;
  }

  async expectEmptyPlan(define?: Definition): Promise<void> {
    if (define) await this.synth(define);
    const { code, output } = await this.start("plan", "-detailed-exitcode").done;
    expect(code, output).toBe(0);
  }

  destroy(): Promise<Run> {
    return succeed(this.start("destroy", "-auto-approve").done);
  }
}
