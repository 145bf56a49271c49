import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { TerraformStack, Testing } from "cdktf";
import * as fission from "../../constructs";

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

export function manifests(stack: TerraformStack, kind: string): any[] {
  const resources = Object.values<any>(synth(stack).resource.kubernetes_manifest);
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
