/** A project on disk that the built command line deploys, with a scenario's cluster. */
import fs from "node:fs";
import path from "node:path";
import { onTestFinished } from "vitest";
import { packageFile } from "../../src/base/package-file";
import { folder, type Tree, writeTree } from "./files";
import { APPLIER } from "./project";
import { residentProviders } from "./resident-providers";
import type { Scenario } from "./scenario";
import { cleanEnv, type Run, start, succeed } from "./terraform";

const GROUP = { detached: true };

export class CliProject {
  readonly directory: string;
  kubeconfigPath: string;

  /** `id` is the name of its folder, and of its stack. */
  constructor(
    private readonly fixture: Scenario,
    readonly id: string,
    private readonly options = { hasResidentProviders: true },
  ) {
    this.directory = path.join(folder(), id);
    this.kubeconfigPath = fixture.cluster.kubeconfigPath;
    fs.mkdirSync(path.join(this.directory, "node_modules"), { recursive: true });
    for (const name of ["cdktf-fission", "cdktf", "constructs", "@cdktf", "tsx"])
      fs.symlinkSync(packageFile(`node_modules/${name}`), path.join(this.directory, "node_modules", name));
    onTestFinished(() => this.destroy());
  }

  write(tree: Tree): void {
    writeTree(this.directory, tree);
  }

  /** `body` can use `stack`, `cdktf` and `fission`. */
  writeStack(body: string): void {
    const { version } = this.fixture;
    this.write({
      "cdktf.json": JSON.stringify({ language: "typescript", app: "node main.js" }),
      "main.js": `const cdktf = require("cdktf");
        const fission = require("cdktf-fission");
        const { KubernetesProvider } = require("@cdktf/provider-kubernetes/lib/provider");
        const app = new cdktf.App();
        const stack = new cdktf.TerraformStack(app, "${this.id}");
        new KubernetesProvider(stack, "k8s", { configPath: process.env.KUBE_CONFIG_PATH });
        fission.configure(stack, { applier: "${APPLIER}", fissionVersion: "${version}", routerUrl: process.env.FISSION_ROUTER_URL });
        ${body}
        app.synth();`,
    });
  }

  /** `answer` is typed at a question. */
  async run(args: string[], answer = ""): Promise<Run> {
    const command = ["-c", 'printf "%s\\n" "$0" | exec "$@"', answer, process.execPath];
    return start(
      "/bin/sh",
      [...command, packageFile("dist/src/cli/main.js"), ...args],
      this.directory,
      await this.env(),
    ).done;
  }

  /** As `COMMAND | head -1`, with the command's own exit code. */
  async runIntoHead(...args: string[]): Promise<Run> {
    const command = ["-o", "pipefail", "-c", '"$@" 2>&1 | head -1', "bash", process.execPath];
    return start("bash", [...command, packageFile("dist/src/cli/main.js"), ...args], this.directory, await this.env())
      .done;
  }

  /** What the command prints, less the lines that only a slow machine shows. */
  async output(...args: string[]): Promise<string> {
    return (await succeed(this.run(args))).output.replace(/^[A-Z].*…\n/gm, "");
  }

  /** In a process group of its own, as under a terminal. */
  async start(...args: string[]): Promise<ReturnType<typeof start>> {
    return start(
      process.execPath,
      [packageFile("dist/src/cli/main.js"), ...args],
      this.directory,
      await this.env(),
      GROUP,
    );
  }

  /** What `cdktf` does before it runs Terraform. */
  async synth(): Promise<void> {
    await succeed(start(process.execPath, ["main.js"], this.directory, await this.env()).done);
  }

  /** Does what a synth asks for if a kill has emptied the state. False if it asks for nothing. */
  async restoreState(): Promise<boolean> {
    const { output } = await start(process.execPath, ["main.js"], this.directory, await this.env()).done;
    const [, from, to] = /^ +from (.*\.backup)\n +to +(.*)/m.exec(output) ?? [];
    if (from) fs.copyFileSync(from, to);
    return Boolean(from);
  }

  /** Terraform by itself, on the last synth, as `cdktf` runs it. */
  async startTerraform(...args: string[]): Promise<ReturnType<typeof start>> {
    const [env, directory] = [await this.env(), path.join(this.directory, "cdktf.out/stacks", this.id)];
    return start(env.TERRAFORM_BINARY_NAME!, [...args, "-no-color"], directory, env, GROUP);
  }

  async terraform(...args: string[]): Promise<Run> {
    return (await this.startTerraform(...args)).done;
  }

  get state(): any {
    return JSON.parse(fs.readFileSync(path.join(this.directory, `terraform.${this.id}.tfstate`), "utf8"));
  }

  private async env(): Promise<NodeJS.ProcessEnv> {
    const { env, routerUrl } = this.fixture.cluster;
    const own = {
      HOME: this.directory,
      KUBE_CONFIG_PATH: this.kubeconfigPath,
      FISSION_ROUTER_URL: routerUrl,
      NO_COLOR: "1",
    };
    return {
      ...cleanEnv({
        ...env,
        ...own,
        ...(this.options.hasResidentProviders && (await residentProviders(this.kubeconfigPath))),
      }),
      NODE_EXTRA_CA_CERTS: undefined,
    };
  }

  private async destroy(): Promise<void> {
    if (!fs.existsSync(path.join(this.directory, `terraform.${this.id}.tfstate`)) || this.state.resources.length === 0)
      return;
    await succeed(this.terraform("destroy", "-auto-approve"));
    await this.fixture.restartPodsOf(this.id);
  }
}
