/** What `dev` reads from a stack's `cdk.tf.json`. */
import type { CodeSource } from "../../archive/source";

export type Block = Record<string, unknown>;

/** By type, then by name. */
export type Blocks = Record<string, Record<string, Block>>;

export interface TerraformConfig {
  terraform?: { required_providers?: Record<string, { source?: string; version?: string }> } & Block;
  provider?: Record<string, Block | Block[]>;
  resource?: Blocks;
  data?: Blocks;
  ephemeral?: Blocks;
  module?: Record<string, Block>;
  variable?: Block;
  locals?: Block;
  output?: Block;
  moved?: unknown;
}

/** The local code behind a Package, which the library notes beside its resource. */
export interface PackageSource {
  /** The value of the Package's `LABELS.package`. */
  readonly name: string;
  readonly namespace: string;
  readonly source: CodeSource;
}

export function entriesOf(blocks: Blocks = {}): { type: string; name: string; block: Block }[] {
  return Object.entries(blocks).flatMap(([type, named]) =>
    Object.entries(named).map(([name, block]) => ({ type, name, block })),
  );
}

export function packageSources({ resource }: TerraformConfig): PackageSource[] {
  return entriesOf(resource).flatMap(
    ({ block }) => (block["//"] as { fissionSource?: PackageSource } | undefined)?.fissionSource ?? [],
  );
}

/** The namespaces that the stacks put objects in and do not create, since the real cluster has them already. */
export function assumedNamespaces(configs: readonly TerraformConfig[]): string[] {
  const resources = configs.flatMap(({ resource }) => entriesOf(resource));
  const created = resources.map(({ type, block }) => {
    const object = (block.manifest ?? block) as { kind?: string; metadata?: { name?: string } };
    return (/^kubernetes_namespace(_v1)?$/.test(type) || object.kind === "Namespace") && object.metadata?.name;
  });
  // As text, because a manifest may be JSON, YAML or a Terraform expression.
  const mentions = JSON.stringify(resources).matchAll(
    /\bnamespace\\?"? ?[:=] ?\\?"?([a-z0-9][a-z0-9-]{0,62})(?<!-)["\\]/g,
  );
  return [...new Set([...mentions].map(([, name]) => name!))].filter((name) => !created.includes(name));
}
