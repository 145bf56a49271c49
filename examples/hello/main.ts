import path from "node:path";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { App, TerraformOutput, TerraformStack } from "cdktf";
import * as fission from "cdktf-fission";
import type { Construct } from "constructs";

export class HelloStack extends TerraformStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    new KubernetesProvider(this, "k8s", { configPath: process.env.KUBE_CONFIG_PATH ?? "~/.kube/config" });
    fission.configure(this, { routerUrl: process.env.FISSION_ROUTER_URL });

    const python = new fission.Environment(this, "python", { runtime: fission.Runtime.PYTHON });
    const hello = new fission.Function(this, "hello", {
      environment: python,
      code: fission.Code.fromDirectory(path.join(__dirname, "src")),
    });
    new TerraformOutput(this, "url", { value: hello.addRoute("/hello").url });
  }
}

if (require.main === module) {
  const app = new App();
  new HelloStack(app, "hello");
  app.synth();
}
