import fs from "node:fs";
import path from "node:path";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { App, LocalBackend, TerraformStack, Testing } from "cdktf";
import * as fission from "../../constructs";
import { DESCRIPTION_FILE, type StackDescription } from "../../src/contracts/stack-description";
import { folder } from "./files";

export const PYTHON_CODE = fission.Code.fromInline("def main():\n    return 'ok'\n", "main.py");

/** A stack with a provider, for tests that need no cluster. */
export function newStack(options: fission.ConfigureOptions = {}, id = "app", app = Testing.app()): TerraformStack {
  const stack = new TerraformStack(app, id);
  new KubernetesProvider(stack, "k8s", { configPath: "/nonexistent/kubeconfig" });
  fission.configure(stack, options);
  return stack;
}

export function environmentIn(stack: TerraformStack, runtime = fission.Runtime.PYTHON): fission.Environment {
  return (stack.node.tryFindChild("env") as fission.Environment) ?? new fission.Environment(stack, "env", { runtime });
}

export function functionIn(
  stack: TerraformStack,
  id = "fn",
  props: Partial<fission.FunctionProps> = {},
): fission.Function {
  return new fission.Function(stack, id, { environment: environmentIn(stack), code: PYTHON_CODE, ...props });
}

export function synth(stack: TerraformStack): any {
  return JSON.parse(Testing.synth(stack, true));
}

/** The files that a whole synth writes. `Testing.synth` leaves some of the configuration out. */
export function synthesized(options: fission.ConfigureOptions, define: (stack: TerraformStack) => void) {
  const app = new App({ outdir: folder() });
  const stack = newStack(options, "app", app);
  // CDKTF's default backend has an absolute path.
  new LocalBackend(stack, { path: "terraform.tfstate" });
  define(stack);
  app.synth();
  const directory = path.join(app.outdir, "stacks/app");
  const read = (file: string): any => JSON.parse(fs.readFileSync(path.join(directory, file), "utf8"));
  return {
    name: "app",
    directory,
    config: read("cdk.tf.json"),
    description: read(DESCRIPTION_FILE) as StackDescription,
  };
}

/** What Terraform makes of a function's code while it is not rolled back, if that is plain text. */
function asDeclared(_: string, value: unknown): unknown {
  const [, declared] = /^\$\{try\(local\.rollbacks-.*?\], (".*")\)\}$/.exec(String(value)) ?? [];
  return declared ? JSON.parse(declared) : value;
}

export function manifests(stack: TerraformStack, kind: string): any[] {
  const resources = Object.values<any>(JSON.parse(Testing.synth(stack, true), asDeclared).resource.kubernetes_manifest);
  return resources.map(({ manifest }) => manifest).filter((manifest) => manifest.kind === kind);
}

export function warnings(stack: TerraformStack): string[] {
  synth(stack);
  return stack.node
    .findAll()
    .flatMap(({ node }) =>
      node.metadata.filter(({ type }) => type === "@cdktf/warn").map(({ data }) => `${node.path}: ${data}`),
    );
}
