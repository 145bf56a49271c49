import path from "node:path";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { App, TerraformOutput, TerraformStack } from "cdktf";
import * as fission from "cdktf-fission";
import { Step } from "cdktf-fission";
import type { Construct } from "constructs";

export class OrdersStack extends TerraformStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    new KubernetesProvider(this, "k8s", { configPath: process.env.KUBE_CONFIG_PATH ?? "~/.kube/config" });
    fission.configure(this, { fissionVersion: "1.28", routerUrl: process.env.FISSION_ROUTER_URL });

    const node = new fission.Environment(this, "node", { runtime: fission.Runtime.NODE });
    const code = new fission.Package(this, "code", {
      environment: node,
      code: fission.Code.bundle(path.join(__dirname, "src/steps.ts")),
    });
    const step = (name: string, keyspace: string): fission.Function =>
      new fission.Function(this, name, {
        package: code,
        entrypoint: `main.${name}`,
        state: { keyspace: `${id}-${keyspace}` },
      });
    const [charge, refund] = [step("charge", "payments"), step("refund", "payments")];
    const [reserve, email] = [step("reserve", "stock"), step("email", "mail")];

    const order = new fission.Workflow(this, "order", {
      steps: [
        Step.call(charge, { result: "$.payment" }),
        Step.call(reserve, { result: "$.reservation", catch: [{ steps: [Step.call(refund), Step.fail()] }] }),
        Step.call(email, { result: "$.email" }),
      ],
    });
    new TerraformOutput(this, "url", { value: order.addRoute("/orders").url });
  }
}

if (require.main === module) {
  const app = new App();
  new OrdersStack(app, "orders");
  app.synth();
}
