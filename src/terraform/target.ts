/** The cluster that a construct deploys to: one of the stack's kubernetes providers, and the applier. */
import type { Construct } from "constructs";
import { UserError } from "../base/user-error";
import { type TerraformProvider, TerraformStack } from "./framework";
import { checkSameFramework } from "./framework-check";

export type ApplierName = "kubernetes" | "kubectl";

export interface TargetOptions {
  readonly provider?: TerraformProvider;
  readonly applier: ApplierName;
  readonly previousApplier?: ApplierName;
}

const defaultProviders = new WeakMap<TerraformStack, TerraformProvider>();

/** Gives each pair of a stack and a provider one value, made on first use. */
export function perTarget<T>(create: (target: Target) => T): (target: Target) => T {
  const byStack = new WeakMap<TerraformStack, Map<string, T>>();
  return (target) => {
    const byAlias = byStack.get(target.stack) ?? new Map<string, T>();
    if (!byAlias.has(target.alias)) byStack.set(target.stack, byAlias.set(target.alias, create(target)));
    return byAlias.get(target.alias)!;
  };
}

export class Target {
  readonly stack: TerraformStack;

  constructor(
    private readonly owner: Construct,
    readonly options: TargetOptions,
  ) {
    this.stack = TerraformStack.of(owner);
    checkSameFramework(owner, this.stack);
  }

  /** Empty for the default provider. */
  get alias(): string {
    return this.options.provider?.alias ?? "";
  }

  /** Ask at synth: the provider may be declared after the constructs that use it. */
  get provider(): TerraformProvider {
    const provider = this.options.provider ?? defaultProviders.get(this.stack) ?? this.findDefaultProvider();
    if (!this.options.provider) defaultProviders.set(this.stack, provider);
    return provider;
  }

  /** The `provider` argument of a resource of the kubernetes provider. */
  get providerAddress(): string | undefined {
    const { alias } = this.provider;
    return alias === undefined ? undefined : `kubernetes.${alias}`;
  }

  /** The provider's arguments, as Terraform will see them. */
  get connection(): Record<string, unknown> {
    const config = this.provider.toTerraform() as { provider: { kubernetes: Record<string, unknown>[] } };
    return config.provider.kubernetes[0] ?? {};
  }

  /** The same for two targets whose providers name the cluster in the same way. */
  get clusterKey(): string {
    const { host, config_path, config_paths, config_context, config_context_cluster } = this.connection;
    return JSON.stringify([host, config_path, config_paths, config_context, config_context_cluster]);
  }

  private findDefaultProvider(): TerraformProvider {
    const providers = this.stack.allProviders().filter((provider) => provider.terraformResourceType === "kubernetes");
    const provider = providers.find(({ alias }) => alias === undefined);
    if (provider) return provider;
    const problem =
      providers.length > 0
        ? "every kubernetes provider of the stack has an alias. Choose one with configure(scope, { provider })."
        : 'the stack has no kubernetes provider. Add new KubernetesProvider(this, "k8s", { configPath: "~/.kube/config" }).';
    throw new UserError(`${this.owner.node.path}: ${problem}`);
  }
}
