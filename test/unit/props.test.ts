import { Construct } from "constructs";
import { describe, expect, test } from "vitest";
import * as fission from "../../constructs";
import { environmentIn, functionIn, manifests, newStack, PYTHON_CODE, synth, warnings } from "../support/synth";

const runtime = fission.Runtime.PYTHON;
const specs = (stack: any, kind: string) => manifests(stack, kind).map(({ spec }) => spec);

describe("requests", () => {
  test("lie below the limits, and a function's own limit ends its Environment's request", () => {
    const stack = newStack();
    new fission.Environment(stack, "env", { runtime, memoryMb: 512, cpu: 1, requests: { memoryMb: 128, cpu: 0.1 } });
    functionIn(stack, "fn", { memoryMb: 64 });
    new fission.ContainerFunction(stack, "image", { image: "app:1", requests: { cpu: "50m" }, maxScale: 3 });
    expect(specs(stack, "Environment").map(({ resources }) => resources)).toEqual([
      { limits: { memory: "512Mi", cpu: "1" }, requests: { memory: "128Mi", cpu: "100m" } },
      { limits: { memory: "64Mi", cpu: "1" }, requests: { memory: "64Mi", cpu: "100m" } },
    ]);
    expect(specs(stack, "Function")[1].podspec.containers[0].resources).toEqual({ requests: { cpu: "50m" } });
    expect(warnings(stack)).toEqual([]);
  });

  test("above a limit are refused, an inherited one too", () => {
    const stack = newStack();
    new fission.Environment(stack, "env", { runtime, cpu: "500m" });
    expect(() => functionIn(stack, "fn", { requests: { cpu: 1 } })).toThrow(
      "requests.cpu is 1, above the limit of 500m",
    );
  });
});

test("the builder takes resources and a pod spec, which turn it on", () => {
  const stack = newStack();
  new fission.Environment(stack, "env", {
    runtime,
    builderResources: { memoryMb: 2048 },
    builderPodSpec: { nodeSelector: { big: "yes" } },
  });
  expect(specs(stack, "Environment")[0].builder).toMatchObject({
    container: { resources: { limits: { memory: "2Gi" } } },
    podspec: { nodeSelector: { big: "yes" }, containers: [{ name: "builder" }] },
  });
});

describe("version", () => {
  test("1 gets the bare file and no entrypoint", () => {
    const stack = newStack();
    new fission.Environment(stack, "env", { runtime, version: 1 });
    functionIn(stack);
    expect(specs(stack, "Package")[0].deployment.literal).toContain(btoa("def main():\n    return 'ok'\n"));
    expect(specs(stack, "Function")[0].package.functionName).toBeUndefined();
    expect(() => functionIn(stack, "built", { build: true })).toThrow("has version 1, which has none");
  });

  test("2 has a fixed pool, which a private copy does not inherit", () => {
    const stack = newStack();
    expect(() => new fission.Environment(stack, "sized", { runtime, version: 2, poolSize: 1 })).toThrow(
      "pool of 3 for version 2",
    );
    const other = newStack();
    new fission.Environment(other, "env", { runtime, version: 2 });
    functionIn(other, "fn", { env: { A: "1" } });
    expect(specs(other, "Environment").map(({ version, poolsize }) => [version, poolsize])).toEqual([
      [2, 3],
      [3, 1],
    ]);
  });
});

test("an autoscaler with metrics of its own counts CPU only when asked to", () => {
  const stack = newStack();
  const [metrics, behavior] = [[{ type: "External" }], { scaleDown: { selectPolicy: "Disabled" } }];
  functionIn(stack, "a", { executor: fission.Executor.deployment({ maxScale: 5, metrics, behavior }) });
  functionIn(stack, "b", { executor: fission.Executor.deployment({ metrics, targetCpuPercent: 50 }) });
  expect(specs(stack, "Function").map(({ InvokeStrategy }) => InvokeStrategy.ExecutionStrategy)).toMatchObject([
    { TargetCPUPercent: 0, hpaMetrics: metrics, hpaBehavior: behavior },
    { TargetCPUPercent: 50, hpaMetrics: [{ type: "Resource" }, ...metrics] },
  ]);
  expect(warnings(stack)).toEqual([]);
});

test("Kafka without KEDA has none of KEDA's settings, and no warning of its connectors", () => {
  const stack = newStack();
  const props = {
    function: functionIn(stack),
    type: "kafka",
    topic: "orders",
    errorTopic: "failed",
    keda: false,
  } as const;
  new fission.MessageQueueTrigger(stack, "orders", props);
  expect(Object.keys(specs(stack, "MessageQueueTrigger")[0])).not.toContain("metadata");
  expect(specs(stack, "MessageQueueTrigger")[0].mqtkind).toBe("fission");
  expect(warnings(stack)).toEqual([]);
  expect(() => new fission.MessageQueueTrigger(stack, "a", { ...props, maxConsumers: 2 })).toThrow(
    "maxConsumers has no effect",
  );
  expect(() => new fission.MessageQueueTrigger(stack, "b", { ...props, type: "redis" })).toThrow("only through KEDA");
});

test("routePrefix and host reach every route of their scope, and a route's own host wins", () => {
  const stack = newStack({ routePrefix: "/staging", host: "staging.example.com" });
  const fn = functionIn(stack);
  const inner = new Construct(stack, "inner");
  fission.configure(inner, { routePrefix: "" });
  const routes = [
    fn.addRoute("/orders/{id}"),
    fn.addRoute("/"),
    fn.addRoute({ prefix: "/files", host: "files.example.com" }),
    new fission.HttpTrigger(inner, "plain", { function: fn, path: "/plain" }),
  ];
  expect(routes.map(({ url }) => url)).toEqual([
    "http://staging.example.com/staging/orders/{id}",
    "http://staging.example.com/staging",
    "http://files.example.com/staging/files",
    "http://staging.example.com/plain",
  ]);
  expect(specs(stack, "HTTPTrigger")).toContainEqual(expect.objectContaining({ prefix: "/staging/files" }));
  expect(() => fn.addRoute("orders")).toThrow("must start with a slash");
  expect(() => newStack({ routePrefix: "/staging/" })).toThrow("no slash at its end");
});

describe("letting go", () => {
  const forgotten = (stack: any): string[] => (synth(stack).removed ?? []).map(({ from }: any) => from);

  test("never parts a function from its code", () => {
    const stack = newStack();
    const code = new fission.Package(stack, "code", { environment: environmentIn(stack), code: PYTHON_CODE });
    new fission.Function(stack, "fn", { package: code }).letGo();
    expect(() => synth(stack)).toThrow("Call it on app/code too");
  });

  test("fromName forgets a former function with its Package, and nothing that the stack still declares", () => {
    const stack = newStack();
    environmentIn(stack);
    fission.Environment.fromName(stack, "same", "app-env");
    expect(forgotten(stack)).toEqual([]);
    fission.Function.fromName(stack, "report", "legacy");
    expect(forgotten(stack)).toEqual(
      expect.arrayContaining([
        "kubernetes_manifest.function_default_legacy",
        "kubernetes_manifest.package_default_app-report",
      ]),
    );
  });
});

test.each([
  ["1.27", { requestsPerPod: 50 }, -1],
  ["1.22", { requestsPerPod: 50 }, 10],
  ["1.27", { requestsPerPod: 50, concurrency: 4 }, 4],
  ["1.27", {}, 500],
])("on Fission %s, a pool with %o gets the concurrency %i, and a Job's stays", (fissionVersion, options, expected) => {
  const stack = newStack({ fissionVersion });
  const executor = fission.Executor.pool(options);
  functionIn(stack, "fn", { executor });
  new fission.Job(stack, "job", { environment: environmentIn(stack), code: PYTHON_CODE, executor });
  const given = "concurrency" in options ? options.concurrency : 500;
  expect(specs(stack, "Function").map(({ concurrency }) => concurrency)).toEqual([expected, given]);
});
