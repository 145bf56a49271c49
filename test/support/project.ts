/** A CDKTF stack that a test redefines and applies, through real Terraform, to a local cluster. */
import fs from "node:fs";
import path from "node:path";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { App, LocalBackend, TerraformOutput, TerraformStack } from "cdktf";
import { expect } from "vitest";
import * as fission from "../../constructs";
import type { LocalCluster } from "../../src/local/cluster";
import { folder } from "./files";
import { cleanEnv, type Run, start, succeed } from "./terraform";

/** Adds constructs, and returns the stack's outputs. */
export type Definition = (stack: TerraformStack) => Record<string, string> | void;

export const APPLIERS = ["kubernetes", "kubectl"] as const;

/** `npm test` runs the tests of each behaviour with the default applier, and `npm run test:kubectl` with the other. */
export const APPLIER = (process.env.TEST_APPLIER ?? "kubernetes") as fission.Applier;

export interface ProjectOptions extends fission.ConfigureOptions {
  env?: Record<string, string>;
  readonly providerVersion?: string;
}

export class Project {
  readonly directory = folder();
  readonly stackDirectory: string;
  private initializedFor = "";

  constructor(
    readonly cluster: LocalCluster,
    readonly id: string,
    public options: ProjectOptions = {},
  ) {
    this.stackDirectory = path.join(this.directory, "stacks", id);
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

  async synth(define: Definition): Promise<void> {
    const { providerVersion, ...settings } = this.options;
    delete settings.env;
    const app = new App({ outdir: this.directory });
    const stack = new TerraformStack(app, this.id);
    new LocalBackend(stack, { path: this.statePath });
    new KubernetesProvider(stack, "k8s", { configPath: this.cluster.kubeconfigPath });
    if (providerVersion) stack.addOverride("terraform.required_providers.kubernetes.version", providerVersion);
    fission.configure(stack, { routerUrl: this.cluster.routerUrl, ...settings });
    for (const [name, value] of Object.entries(define(stack) ?? {})) {
      new TerraformOutput(stack, `output-${name}`, { value }).overrideLogicalId(name);
    }
    app.synth();
    const providers = JSON.stringify([settings.applier, settings.previousApplier, providerVersion]);
    if (providers !== this.initializedFor) await succeed(this.start("init", "-upgrade").done);
    this.initializedFor = providers;
  }

  start(command: string, ...args: string[]): ReturnType<typeof start> {
    // The kubectl provider caches API discovery under the home folder.
    const env = cleanEnv({ ...this.cluster.env, HOME: this.directory, ...this.options.env });
    return start(env.TERRAFORM_BINARY_NAME!, [command, "-no-color", "-input=false", ...args], this.stackDirectory, env);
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
