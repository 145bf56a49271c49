/** The alekc/kubectl provider, aimed at the same cluster as a kubernetes provider of the stack. */
import { UserError } from "../user-error";
import { refuseHcl } from "./block";
import { TerraformProvider } from "./framework";
import type { Target } from "./target";

const SHARED_ARGUMENTS = [
  ...["host", "username", "password", "token", "insecure", "tls_server_name", "proxy_url", "exec"],
  ...["client_certificate", "client_key", "cluster_ca_certificate"],
  ...["config_path", "config_paths", "config_context", "config_context_auth_info", "config_context_cluster"],
];

/** Always an alias, so that users can have a kubectl provider of their own. */
export function kubectlAlias(target: Target): string {
  return target.alias ? `fission_${target.alias}` : "fission";
}

export class KubectlProvider extends TerraformProvider {
  static declare(target: Target): void {
    const id = `kubectl-${kubectlAlias(target)}`;
    if (!target.stack.node.tryFindChild(id)) new KubectlProvider(target, id);
  }

  private constructor(
    private readonly target: Target,
    id: string,
  ) {
    super(target.stack, id, {
      terraformResourceType: "kubectl",
      terraformProviderSource: "alekc/kubectl",
      terraformGeneratorMetadata: { providerName: "kubectl", providerVersionConstraint: "~> 2.1.3" },
    });
  }

  override get alias(): string {
    return kubectlAlias(this.target);
  }

  override toTerraform(): object {
    const config = super.toTerraform() as object;
    return { ...config, provider: { kubectl: [{ alias: this.alias, ...this.connection() }] } };
  }

  override toHclTerraform(): never {
    return refuseHcl(this);
  }

  private connection(): Record<string, unknown> {
    const { connection, provider } = this.target;
    const hasFile = Boolean(connection.config_path ?? connection.config_paths);
    const refuse = (problem: string): never => {
      throw new UserError(`${provider.node.path}: with applier "kubectl", ${problem}`);
    };
    // Left to their defaults, the two providers read different variables and could reach different clusters.
    if (!hasFile && !connection.host) refuse("the provider must say where the cluster is. Set its configPath or host.");
    if (hasFile && connection.exec)
      refuse("exec turns the kubeconfig off. Set host instead of configPath, or drop exec.");
    return {
      // Empty, or it would fall back to KUBECONFIG and ~/.kube/config.
      config_path: "",
      load_config_file: hasFile,
      ...Object.fromEntries(
        Object.entries(connection).filter(([key, value]) => SHARED_ARGUMENTS.includes(key) && value !== undefined),
      ),
    };
  }
}
