/** The stack that the benchmark measures: each function is a Package, a Function and a route. */
import path from "node:path";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { App, LocalBackend, TerraformStack } from "cdktf";

export type Variant = "by hand" | "kubernetes" | "kubectl";

export interface AppInput {
  readonly variant: Variant;
  readonly directory: string;
  readonly functions: readonly string[];
  readonly verify?: boolean;
  /** With this, the functions are Node's. */
  readonly requestsPerPod?: number;
  /** With this, the last function is behind a gate. */
  readonly jwksUrl?: string;
}

/** What someone would write without the library. It has no safe rollout. */
async function byHand(stack: TerraformStack, { directory, functions }: AppInput): Promise<void> {
  const { AssetType, Fn, TerraformAsset } = await import("cdktf");
  const { Manifest } = await import("@cdktf/provider-kubernetes/lib/manifest/index.js");
  const named = (name: string): object => ({ name, namespace: "default" });
  const add = (
    kind: string,
    name: string,
    spec: object,
    after?: InstanceType<typeof Manifest>,
  ): InstanceType<typeof Manifest> =>
    new Manifest(stack, `${kind}-${name}`, {
      manifest: { apiVersion: "fission.io/v1", kind, metadata: named(name), spec },
      fieldManager: { forceConflicts: true },
      dependsOn: after && [after],
    });
  const environment = named("python");
  const python = add("Environment", "python", {
    version: 3,
    poolsize: 3,
    runtime: { image: "ghcr.io/fission/python-env:1.35.0" },
  });
  for (const name of functions) {
    const asset = new TerraformAsset(stack, name, { path: path.join(directory, name), type: AssetType.ARCHIVE });
    const deployment = { type: "literal", literal: Fn.filebase64(asset.path) };
    const code = add("Package", name, { environment, deployment }, python);
    const InvokeStrategy = { StrategyType: "execution", ExecutionStrategy: { ExecutorType: "poolmgr" } };
    const handler = add(
      "Function",
      name,
      { environment, InvokeStrategy, package: { packageref: named(name), functionName: "main.main" } },
      code,
    );
    add(
      "HTTPTrigger",
      name,
      { relativeurl: `/${name}`, methods: ["GET"], functionref: { type: "name", name } },
      handler,
    );
  }
}

async function withLibrary(stack: TerraformStack, input: AppInput): Promise<void> {
  const { variant, directory, functions, verify, requestsPerPod, jwksUrl } = input;
  const fission = await import("cdktf-fission");
  fission.configure(stack, { applier: variant === "kubectl" ? "kubectl" : "kubernetes", verify });
  const environment = requestsPerPod
    ? new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE })
    : new fission.Environment(stack, "python", { runtime: fission.Runtime.PYTHON });
  const executor = fission.Executor.pool({ requestsPerPod });
  for (const name of functions) {
    const code = fission.Code.fromDirectory(path.join(directory, name));
    const fn = new fission.Function(stack, name, { environment, code, executor });
    if (jwksUrl && name === functions.at(-1)) {
      const auth = fission.Auth.jwt({ issuer: "bench", audience: "bench", jwksUrl });
      fn.addRoute(`/${name}`, { auth, rateLimit: { perMinute: 1_000_000 } });
      fn.addRoute("/limited", { rateLimit: { perMinute: 1, trustedProxies: 1 } });
    } else fn.addRoute(`/${name}`);
  }
}

async function synth(input: AppInput): Promise<void> {
  const app = new App({ outdir: path.join(input.directory, "out") });
  const stack = new TerraformStack(app, "bench");
  new LocalBackend(stack, { path: path.join(input.directory, "terraform.tfstate") });
  new KubernetesProvider(stack, "k8s", { configPath: process.env.KUBE_CONFIG_PATH ?? "unused" });
  await (input.variant === "by hand" ? byHand : withLibrary)(stack, input);
  app.synth();
  console.log(process.resourceUsage().maxRSS * 1024);
}

void synth(JSON.parse(process.argv[2] ?? "") as AppInput);
