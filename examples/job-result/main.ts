import path from "node:path";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { App, TerraformOutput, TerraformStack } from "cdktf";
import * as fission from "cdktf-fission";
import type { Construct } from "constructs";

export class JobResultStack extends TerraformStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    new KubernetesProvider(this, "k8s", { configPath: process.env.KUBE_CONFIG_PATH ?? "~/.kube/config" });
    fission.configure(this, { routerUrl: process.env.FISSION_ROUTER_URL });

    const python = new fission.Environment(this, "python", { runtime: fission.Runtime.PYTHON });
    const calibrate = new fission.Job(this, "calibrate", {
      environment: python,
      code: fission.Code.fromFile(path.join(__dirname, "src/calibrate.py")),
      payload: { samples: [18, 20, 22] },
    });
    const check = new fission.Function(this, "check", {
      environment: python,
      code: fission.Code.fromFile(path.join(__dirname, "src/check.py")),
      // Using the result is what makes the function wait for the Job.
      env: { LIMITS: calibrate.result },
    });

    new TerraformOutput(this, "url", { value: check.addRoute("/check").url });
    new TerraformOutput(this, "limits", { value: calibrate.result });
  }
}

if (require.main === module) {
  const app = new App();
  new JobResultStack(app, "job-result");
  app.synth();
}
