import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import type { Fixture } from "../local/fixture";
import { residentProviders } from "../support/resident-providers";
import { cleanEnv, type Run, start, succeed } from "../support/terraform";
import { copyExample, REPOSITORY } from "./folders";

const CDKTF = path.join(REPOSITORY, "node_modules/.bin/cdktf");

/** That command takes seconds to start, and then runs the app and Terraform, as the test does for the others. */
const THROUGH_CDKTF = "hello";

/** What is particular to one example. The test deploys, calls, changes, deploys, calls and destroys. */
export interface Scenario {
  /** The stack to deploy, if it does not have the example's name. */
  readonly stack?: string;
  /** It takes the root of every host, and so needs a cluster to itself. */
  readonly ownsRoot?: boolean;
  /** Runs before the first deploy. */
  prepare?(example: Example): Promise<void>;
  call(example: Example): Promise<void>;
  change(example: Example): void;
  callChanged(example: Example): Promise<void>;
}

/** A copy of an example, driven by the commands that its user would type. */
export class Example {
  readonly directory: string;
  /** The values of its Terraform variables. */
  variables: Record<string, string> = {};
  /** All that its commands have printed. */
  transcript = "";

  constructor(
    readonly name: string,
    readonly fixture: Fixture,
    /** Takes what must be undone when the test ends. */
    readonly onFinished: (step: () => Promise<void>) => void,
    private readonly stack = name,
  ) {
    this.directory = copyExample(name);
  }

  get outputs(): Record<string, string> {
    const { outputs } = this.readJson(`terraform.${this.stack}.tfstate`);
    return Object.fromEntries(Object.entries<any>(outputs).map(([name, { value }]) => [name, value]));
  }

  /** Calls the address in the output `url`, with `suffix` added. A JSON answer is parsed. */
  async call(suffix = "", init?: RequestInit, output = "url"): Promise<{ status: number; body: any }> {
    const response = await fetch(this.outputs[output] + suffix, init);
    const isJson = response.headers.get("content-type")?.includes("json");
    return { status: response.status, body: await (isJson ? response.json() : response.text()) };
  }

  post(body: unknown, output = "url"): Promise<{ status: number; body: any }> {
    const headers = { "content-type": "application/json" };
    return this.call("", { method: "POST", headers, body: JSON.stringify(body) }, output);
  }

  edit(name: string, from: string, to: string): void {
    const file = path.join(this.directory, name);
    const text = fs.readFileSync(file, "utf8");
    expect(text).toContain(from);
    fs.writeFileSync(
      file,
      text.replace(from, () => to),
    );
  }

  async run(command: string, ...args: string[]): Promise<Run> {
    const variables = Object.entries(this.variables).map(([name, value]) => [`TF_VAR_${name}`, value]);
    const env = cleanEnv({
      ...this.fixture.cluster.env,
      KUBE_CONFIG_PATH: this.fixture.cluster.kubeconfigPath,
      FISSION_ROUTER_URL: this.fixture.cluster.routerUrl,
      ...Object.fromEntries(variables),
      ...(this.name !== THROUGH_CDKTF && (await residentProviders(this.fixture.cluster.kubeconfigPath))),
      // Keeps the CLI's spinner out of the output.
      CI: "1",
      CDKTF_HOME: path.join(this.directory, ".cdktf"),
    });
    const run = await start(command, args, this.directory, env).done;
    this.transcript += run.output;
    return run;
  }

  tryDeploy(): Promise<Run> {
    return this.drive(["deploy", "--auto-approve"], ["apply", "-auto-approve"]);
  }

  deploy(): Promise<Run> {
    return succeed(this.tryDeploy());
  }

  plan(): Promise<Run> {
    return succeed(this.drive(["diff"], ["plan"]));
  }

  destroy(): Promise<Run> {
    return succeed(this.drive(["destroy", "--auto-approve"], ["destroy", "-auto-approve"]));
  }

  private readJson(file: string): any {
    return JSON.parse(fs.readFileSync(path.join(this.directory, file), "utf8"));
  }

  private async drive(cdktfArgs: string[], terraformArgs: string[]): Promise<Run> {
    if (this.name === THROUGH_CDKTF) return this.run(CDKTF, ...cdktfArgs, "--skip-provider-lock", "--no-color");
    const synth = await this.run("/bin/sh", "-c", this.readJson("cdktf.json").app);
    if (synth.code !== 0) return synth;
    const folder = path.join(this.directory, "cdktf.out/stacks", this.stack);
    const terraform = (...args: string[]) =>
      this.run(
        this.fixture.cluster.env.TERRAFORM_BINARY_NAME,
        `-chdir=${folder}`,
        ...args,
        "-no-color",
        "-input=false",
      );
    if (!fs.existsSync(path.join(folder, ".terraform"))) await succeed(terraform("init"));
    return terraform(...terraformArgs);
  }
}
