/** An app whose first stack installs Fission, deployed with the real `cdktf`. */
import { onTestFinished } from "vitest";
import { packageFile } from "../../src/base/package-file";
import { terraformEnv } from "../../src/local/tools";
import { Project } from "../cli/project";
import { cleanEnv, type Run, start, succeed } from "./terraform";

const moreProviders = [
  { source: "hashicorp/helm", version: "3.1.2" },
  { source: "hashicorp/http", version: "3.6.0" },
];

export class InstallingApp extends Project {
  constructor(private readonly kubeconfigPath: string) {
    super();
    onTestFinished(() => this.remove());
  }

  /** `body` can use `shop`, a stack that deploys to the Installation, and `fission`. */
  define(props: object, body: string): void {
    this.writeApp(`
      const [platform, shop] = ["platform", "shop"].map((id) => {
        const stack = new cdktf.TerraformStack(app, id);
        new KubernetesProvider(stack, "k8s", { configPath: process.env.KUBE_CONFIG_PATH });
        return stack;
      });
      const installation = new fission.Installation(platform, "fission", ${JSON.stringify(props)});
      fission.configure(shop, { installation });
      ${body}`);
  }

  async run(program: "cdktf" | "cdktf-fission", ...args: string[]): Promise<Run> {
    const script = packageFile(
      program === "cdktf" ? "node_modules/cdktf-cli/bundle/bin/cdktf.js" : "dist/src/cli/main.js",
    );
    const own = { HOME: this.directory, KUBE_CONFIG_PATH: this.kubeconfigPath, NO_COLOR: "1", CI: "1" };
    const env = cleanEnv({ ...(await terraformEnv({ moreProviders })), ...own });
    // Locking would ask the registry.
    return start(
      process.execPath,
      [script, ...args, ...(program === "cdktf" ? ["--skip-provider-lock", "--no-color"] : [])],
      this.directory,
      env,
    ).done;
  }

  async output(...args: Parameters<InstallingApp["run"]>): Promise<string> {
    return (await succeed(this.run(...args))).output;
  }
}
