import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { App, TerraformOutput, TerraformStack, TerraformVariable } from "cdktf";
import * as fission from "cdktf-fission";
import type { Construct } from "constructs";

export class ShopStack extends TerraformStack {
  constructor(scope: Construct, stage: string, poolSize: number, host?: string) {
    super(scope, `shop-${stage}`);
    new KubernetesProvider(this, "k8s", { configPath: process.env.KUBE_CONFIG_PATH ?? "~/.kube/config" });
    fission.configure(this, { applier: "kubectl", host, routerUrl: process.env.FISSION_ROUTER_URL });
    // Someone else keeps this Secret, and Terraform never reads it.
    const secret = `shop-${stage}`;

    const python = new fission.Environment(this, "python", {
      runtime: fission.Runtime.PYTHON,
      poolSize,
      secretEnv: { DATABASE_URL: { secret, key: "database-url" } },
    });
    const code = new fission.Package(this, "code", {
      environment: python,
      code: fission.Code.fromDirectory("services/worker"),
    });
    const migration = new fission.Job(this, "migration", { package: code, entrypoint: "migrate.main" });
    const worker = new fission.Function(this, "worker", {
      package: code,
      entrypoint: "orders:app",
      dependsOn: [migration],
    });

    const node = new fission.Environment(this, "node", { runtime: fission.Runtime.NODE, poolSize: 0 });
    const api = new fission.Function(this, "api", {
      environment: node,
      code: fission.Code.bundle("services/api/app.ts"),
      executor: fission.Executor.pool({ requestsPerPod: 50 }),
      calls: { WORKER_URL: worker },
    });
    const payments = new fission.Function(this, "payments", {
      environment: node,
      code: fission.Code.bundle("services/payments/webhook.ts"),
      executor: fission.Executor.pool({ requestsPerPod: 50 }),
      secretEnv: { WEBHOOK_KEY: { secret, key: "webhook-key" } },
      calls: { WORKER_URL: worker },
    });
    const admin = new fission.Function(this, "admin", {
      environment: node,
      code: fission.Code.bundle("services/admin/order.ts"),
      calls: { WORKER_URL: worker },
    });

    const issuer = new TerraformVariable(this, "issuer", { default: "https://id.example.com/" });
    const customers = fission.Auth.jwt({ issuer: issuer.stringValue, audience: "shop", scopes: ["orders"] });
    const site = new fission.StaticSite(this, "web", { directory: "web" });
    api.addRoute({ prefix: "/api", methods: ["POST"], auth: customers, rateLimit: { perMinute: 10 } });
    admin.addRoute("/admin/orders/{id:[0-9]+}", { auth: fission.Auth.apiKey({ secret: `${secret}-admins` }) });
    const webhookRoute = payments.addRoute("/payments", { methods: ["POST"] });
    new TerraformOutput(this, "url", { value: site.url });
    new TerraformOutput(this, "webhook", { value: webhookRoute.url });
  }
}

if (require.main === module) {
  const app = new App();
  new ShopStack(app, "staging", 1);
  new ShopStack(app, "production", 3, "shop.example.com");
  app.synth();
}
