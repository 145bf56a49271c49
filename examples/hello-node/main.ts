import path from "node:path";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { App, TerraformOutput, TerraformStack } from "cdktf";
import * as fission from "cdktf-fission";
import type { Construct } from "constructs";

export class HelloNodeStack extends TerraformStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    new KubernetesProvider(this, "k8s", { configPath: process.env.KUBE_CONFIG_PATH ?? "~/.kube/config" });
    fission.configure(this, { routerUrl: process.env.FISSION_ROUTER_URL });

    const node = new fission.Environment(this, "node", { runtime: fission.Runtime.NODE });
    const slug = new fission.Function(this, "slug", {
      environment: node,
      code: fission.Code.bundle(path.join(__dirname, "src/slug.ts")),
      // Node serves many calls at once, so they share a pod.
      executor: fission.Executor.pool({ requestsPerPod: 50 }),
    });
    new TerraformOutput(this, "url", { value: slug.addRoute("/slug").url });
  }
}

if (require.main === module) {
  const app = new App();
  new HelloNodeStack(app, "hello-node");
  app.synth();
}
