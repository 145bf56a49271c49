/** The providers that the library declares itself, aimed at the same cluster as a kubernetes provider of the stack. */
import { UserError } from "../base/user-error";
import { clusterWordOf } from "../contracts/bookkeeping";
import { refuseHcl } from "./block";
import { TerraformProvider } from "./framework";
import type { Target } from "./target";

const SHARED_ARGUMENTS = [
  ...["host", "username", "password", "token", "insecure", "tls_server_name", "proxy_url", "exec"],
  ...["client_certificate", "client_key", "cluster_ca_certificate"],
  ...["config_path", "config_paths", "config_context", "config_context_auth_info", "config_context_cluster"],
];

/** Always an alias, so that users can have such a provider of their own. */
export function ownAlias(target: Target): string {
  return clusterWordOf(target.alias);
}

/** Those arguments of the stack's kubernetes provider that others take under the same names. */
function sharedConnection({ connection }: Target): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(connection).filter(([key, value]) => SHARED_ARGUMENTS.includes(key) && value !== undefined),
  );
}

interface ProviderFacts {
  /** As in `alekc/kubectl`. */
  readonly source: string;
  readonly version: string;
  /** Asked at synth. */
  readonly settings: () => Record<string, unknown>;
}

/** A provider that the library declares for itself, beside a kubernetes provider of the stack. */
class OwnProvider extends TerraformProvider {
  /** Returns a resource's `provider` argument. */
  static declare(target: Target, facts: ProviderFacts): string {
    const type = facts.source.split("/")[1]!;
    const id = `${type}-${ownAlias(target)}`;
    if (!target.stack.node.tryFindChild(id)) new OwnProvider(target, id, type, facts);
    return `${type}.${ownAlias(target)}`;
  }

  private constructor(
    private readonly target: Target,
    id: string,
    type: string,
    private readonly facts: ProviderFacts,
  ) {
    super(target.stack, id, {
      terraformResourceType: type,
      terraformProviderSource: facts.source,
      terraformGeneratorMetadata: { providerName: type, providerVersionConstraint: facts.version },
    });
  }

  override get alias(): string {
    return ownAlias(this.target);
  }

  override toTerraform(): object {
    const config = super.toTerraform() as object;
    return { ...config, provider: { [this.terraformResourceType]: [{ alias: this.alias, ...this.facts.settings() }] } };
  }

  override toHclTerraform(): never {
    return refuseHcl(this);
  }
}

/** `user` starts a message, as in `with applier "kubectl"`. */
export function declareKubectl(target: Target, user: string): string {
  const settings = (): Record<string, unknown> => {
    const { connection, provider } = target;
    const hasFile = Boolean(connection.config_path ?? connection.config_paths);
    const refuse = (problem: string): never => {
      throw new UserError(`${provider.node.path}: ${user}, ${problem}`);
    };
    // Left to their defaults, the two providers read different variables and could reach different clusters.
    if (!hasFile && !connection.host) refuse("the provider must say where the cluster is. Set its configPath or host.");
    if (hasFile && connection.exec)
      refuse("exec turns the kubeconfig off. Set host instead of configPath, or drop exec.");
    // `config_path` is empty, or it would fall back to KUBECONFIG and ~/.kube/config.
    return { config_path: "", load_config_file: hasFile, ...sharedConnection(target) };
  };
  return OwnProvider.declare(target, { source: "alekc/kubectl", version: "~> 2.1.3", settings });
}

export function declareHelm(target: Target): string {
  const settings = (): Record<string, unknown> => {
    const { exec, ...rest } = sharedConnection(target);
    return { kubernetes: { ...rest, exec: [exec].flat()[0] } };
  };
  return OwnProvider.declare(target, { source: "hashicorp/helm", version: "~> 3.1", settings });
}

export function declareHttp(target: Target): string {
  return OwnProvider.declare(target, { source: "hashicorp/http", version: "~> 3.4", settings: () => ({}) });
}
