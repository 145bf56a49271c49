import path from "node:path";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { App, TerraformOutput, TerraformStack } from "cdktf";
import * as fission from "cdktf-fission";
import type { Construct } from "constructs";

export class StressSuiteStack extends TerraformStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    new KubernetesProvider(this, "k8s", { configPath: process.env.KUBE_CONFIG_PATH ?? "~/.kube/config" });
    fission.configure(this, { routerUrl: process.env.FISSION_ROUTER_URL });

    const node = new fission.Environment(this, "node", { runtime: fission.Runtime.NODE });
    const code = new fission.Package(this, "code", {
      environment: node,
      code: fission.Code.bundle(path.join(__dirname, "src/handlers.ts")),
    });
    // By default a pod takes one call at a time, so 90 callers would start 90 pods.
    const executor = fission.Executor.pool({ requestsPerPod: 30 });

    for (const [name, method] of [
      ["fast", "GET"],
      ["cpu", "GET"],
      ["json", "POST"],
    ] as const) {
      const handler = new fission.Function(this, name, { package: code, entrypoint: `main.${name}`, executor });
      const route = handler.addRoute(`/stress/${name}`, { methods: [method] });
      new TerraformOutput(this, `${name}_url`, { value: route.url });
    }
  }
}

if (require.main === module) {
  const app = new App();
  new StressSuiteStack(app, "stress-suite");
  app.synth();
}
