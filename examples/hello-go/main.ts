import path from "node:path";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { App, TerraformOutput, TerraformStack } from "cdktf";
import * as fission from "cdktf-fission";
import type { Construct } from "constructs";

export class HelloGoStack extends TerraformStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    new KubernetesProvider(this, "k8s", { configPath: process.env.KUBE_CONFIG_PATH ?? "~/.kube/config" });
    fission.configure(this, { routerUrl: process.env.FISSION_ROUTER_URL });

    const go = new fission.Environment(this, "go", { runtime: fission.Runtime.GO });
    // One Package, so that the code is compiled once for both handlers.
    const code = new fission.Package(this, "code", {
      environment: go,
      code: fission.Code.fromDirectory(path.join(__dirname, "src")),
    });

    const greet = new fission.Function(this, "greet", { package: code, entrypoint: "Greet" });
    const welcome = new fission.Job(this, "welcome", {
      package: code,
      entrypoint: "Welcome",
      payload: { names: ["Go", "Fission"] },
    });

    new TerraformOutput(this, "url", { value: greet.addRoute("/greet").url });
    new TerraformOutput(this, "welcomed", { value: welcome.result });
  }
}

if (require.main === module) {
  const app = new App();
  new HelloGoStack(app, "hello-go");
  app.synth();
}
