import path from "node:path";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { SecretV1 } from "@cdktf/provider-kubernetes/lib/secret-v1";
import { App, TerraformOutput, TerraformStack, TerraformVariable } from "cdktf";
import * as fission from "cdktf-fission";
import type { Construct } from "constructs";

export class EventsStack extends TerraformStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    new KubernetesProvider(this, "k8s", { configPath: process.env.KUBE_CONFIG_PATH ?? "~/.kube/config" });
    fission.configure(this, { routerUrl: process.env.FISSION_ROUTER_URL });

    const python = new fission.Environment(this, "python", { runtime: fission.Runtime.PYTHON });
    const code = new fission.Package(this, "code", {
      environment: python,
      code: fission.Code.fromDirectory(path.join(__dirname, "src")),
    });
    const heartbeat = new fission.Function(this, "heartbeat", { package: code, entrypoint: "heartbeat.main" });
    const stable = new fission.Function(this, "stable", { package: code, entrypoint: "orders.stable" });
    const candidate = new fission.Function(this, "candidate", { package: code, entrypoint: "orders.candidate" });

    heartbeat.addSchedule("@every 1m");

    const brokerUrl = new TerraformVariable(this, "rabbitmq_url", {
      type: "string",
      sensitive: true,
      default: "amqp://rabbitmq.default.svc.cluster.local:5672/",
    });
    const broker = new SecretV1(this, "broker", {
      metadata: { name: `${id}-rabbitmq` },
      data: { host: brokerUrl.stringValue },
    });
    new fission.MessageQueueTrigger(this, "queue", {
      function: stable,
      type: "rabbitmq",
      topic: "orders",
      errorTopic: "orders-failed",
      secret: broker,
      // KEDA starts one consumer for every 20 messages that wait.
      metadata: { mode: "QueueLength", value: "20" },
    });

    const route = new fission.HttpTrigger(this, "orders", {
      path: "/orders",
      methods: ["POST"],
      weights: [
        { function: stable, weight: 90 },
        { function: candidate, weight: 10 },
      ],
    });
    new TerraformOutput(this, "url", { value: route.url });
  }
}

if (require.main === module) {
  const app = new App();
  new EventsStack(app, "events");
  app.synth();
}
