import { TerraformVariable, type TerraformStack } from "cdktf";
import * as fission from "../../constructs";
import { Release } from "../../src/fission/releases";

/** Every kind, with every prop that reaches a spec. `variant` changes values and shapes, as a second release would. */
export function everything(stack: TerraformStack, version: string, variant: 1 | 2 = 1): void {
  const since = <T>(minimum: string, value: T): T | undefined =>
    Release.of(version).isBefore(Release.of(minimum)) ? undefined : value;
  const first = <T>(value: T): T | undefined => (variant === 1 ? value : undefined);
  const code = fission.Code.fromInline("def main():\n    return 'ok'\n", "main.py");
  const environment = new fission.Environment(stack, "python", {
    runtime: fission.Runtime.PYTHON,
    labels: first({ team: "a" }),
    annotations: { "example.com/note": `note \${${variant}}` },
    poolSize: variant,
    memoryMb: new TerraformVariable(stack, "memory", { type: "number", default: 1024 }).numberValue,
    cpu: new TerraformVariable(stack, "cpu", { default: "1000m" }).stringValue,
    env: first({ A: "1" }),
    builderEnv: { PIP_NO_INDEX: "1" },
    builderResources: { cpu: 2, requests: { cpu: 0.5 } },
    builderPodSpec: { nodeSelector: { disk: "ssd" } },
    imagePullSecret: "pull",
    podSpec: { nodeSelector: { disk: "ssd" }, tolerations: first([{ key: "spot", operator: "Exists" }]) },
    terminationGraceSeconds: 5,
  });
  const shared = new fission.Package(stack, "built", { environment, code, buildCommand: "build" });
  const stable = new fission.Function(stack, "stable", {
    package: shared,
    timeoutSeconds: 30,
    executor: fission.Executor.pool({
      concurrency: 5,
      requestsPerPod: 2,
      retainPods: first(1),
      onceOnly: variant === 1,
      idleTimeoutSeconds: 9,
    }),
    secrets: first(["keys"]),
    configMaps: ["settings"],
    tool: since("1.26", {
      description: "Says ok",
      name: "ok",
      inputSchema: {
        type: "object",
        properties: variant === 1 ? { a: { type: "string" } } : { b: { enum: [1, "two"] } },
        required: first(["a"]),
      },
    }),
  });
  const next = new fission.Function(stack, "next", {
    package: shared,
    executor: fission.Executor.deployment({
      minScale: 0,
      maxScale: 3,
      targetCpuPercent: 50,
      behavior: { scaleDown: { stabilizationWindowSeconds: 60 * variant } },
      specializationTimeoutSeconds: 150,
    }),
    streaming: since("1.26", variant === 1 ? { protocol: "sse", idleTimeoutSeconds: 5, maxDurationSeconds: 50 } : true),
  });
  new fission.ContainerFunction(stack, "container", {
    image: `example.com/app:${variant}`,
    port: 8080,
    command: ["serve"],
    args: first(["--at", "$(HOME)"]),
    env: { MODE: "web", EMPTY: "" },
    secretEnv: { TOKEN: "t" },
    memoryMb: 1024,
    cpu: first(0.5),
    imagePullSecret: "pull",
  });
  // Fission fetches these only when a function runs them.
  const remote = fission.Code.fromUrl("https://example.com/code.zip", { sha256: "AB".repeat(32) });
  new fission.Package(stack, "remote", { environment, code: remote });
  if (Release.of(version).has("oci")) {
    const image = fission.Code.fromOci("example.com/code:1", { subPath: "app", imagePullSecrets: ["pull"] });
    new fission.Package(stack, "image", { environment, code: image });
  }

  const weighted = new fission.HttpTrigger(stack, "weighted", {
    weights: [
      { function: stable, weight: 100 },
      { function: next, weight: 0 },
    ],
    prefix: `/${stack.node.id}/api`,
    keepPrefix: variant === 1,
    methods: variant === 1 ? ["GET", "POST"] : ["PUT"],
    host: first("fn.example.com"),
    ingress: first({ tlsSecret: "tls", annotations: { a: "b" } }),
    cors: since(
      "1.24",
      first({
        allowOrigins: ["https://a.example"],
        allowMethods: ["GET"],
        allowHeaders: ["X-A"],
        exposeHeaders: ["X-B"],
        allowCredentials: true,
        maxAgeSeconds: 60,
      }),
    ),
  });
  if (Release.of(version).has("canary"))
    new fission.Canary(stack, "canary", { trigger: weighted, from: stable, to: next, stepPercent: 10 * variant });
  const gateway = {
    name: "edge",
    namespace: "infra",
    sectionName: "https",
    port: 443,
    hostnames: ["*.example.com"],
    annotations: { a: "b" },
  };
  stable.addRoute(`/${stack.node.id}/notes/{id:[0-9]+}`, { gateway: since("1.26", gateway) });
  stable.addSchedule("0 0 1 1 *", { method: "GET", subpath: "/yearly" });
  new fission.MessageQueueTrigger(stack, "queue", {
    function: stable,
    type: "rabbitmq",
    topic: "orders",
    responseTopic: first("done"),
    errorTopic: "failed",
    secret: "keys",
    metadata: first({ mode: "QueueLength" }),
  });
  new fission.WatchTrigger(stack, "watch", { function: stable, kind: "ReplicationController" });
}
