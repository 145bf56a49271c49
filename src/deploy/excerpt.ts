/** The part of a configuration that a plan of some targets needs. Terraform would parse and validate all of it, thrice. */
import { closure, destinationOf, type Node, PROVIDERS } from "../contracts/config-graph";
import type { BlockJson, Blocks, TerraformConfig } from "../contracts/terraform-config";

/** Applied with no targets, an excerpt would destroy the rest. So it needs this variable, which only its own plan sets. */
export const EXCERPT_GUARD = { variable: "cdktf_fission_excerpt", value: "with-targets" };

type Graph = ReadonlyMap<string, Node>;

export interface Excerpt {
  readonly config: TerraformConfig;
  /** Each is a `-target` of its plan. */
  readonly targets: readonly string[];
}

const NO_INSTANCE = "cdktf-fission-none";

const WARNING =
  "This cdk.tf.json is only a part of the stack, which an interrupted --changed has left. Synthesize again.";

/** Undefined if none is kept, since Terraform refuses a section with no block. */
function keeping<T>(named: Record<string, T> = {}, isKept: (name: string) => boolean): Record<string, T> | undefined {
  const entries = Object.entries(named).filter(([name]) => isKept(name));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The sections of `config` that have blocks, each with those that are `kept`. */
export function only(config: TerraformConfig, kept: ReadonlySet<string>): TerraformConfig {
  const picked = <T>(prefix: string, named?: Record<string, T>): Record<string, T> | undefined =>
    keeping(named, (name) => kept.has(`${prefix}.${name}`));
  const pickedBlocks = (prefix: string, blocks: Blocks = {}): Blocks | undefined => {
    const types = Object.entries(blocks).flatMap(([type, named]) => {
      const some = picked(prefix + type, named);
      return some ? [[type, some] as const] : [];
    });
    return types.length > 0 ? Object.fromEntries(types) : undefined;
  };
  return {
    resource: pickedBlocks("", config.resource),
    data: pickedBlocks("data.", config.data),
    module: picked("module", config.module),
    locals: picked("local", config.locals),
  };
}

/** Terraform forces a resource's `create_before_destroy` on all that it needs. Empty for one without it. */
function forcedBy(graph: Graph, address: string): Set<string> {
  const start = graph.get(address)?.text.includes('"create_before_destroy":true') ? [address] : [];
  return closure(start, (each) => graph.get(each)?.needs ?? []);
}

/**
 * Terraform would also plan all that a target comes after, which for one Environment takes seconds. Left out of the
 * excerpt, those would leave the target's dependencies in the state too. So each is targeted by a key that it lacks.
 */
function emptyTargets(graph: Graph, targets: readonly string[]): string[] {
  const read = closure(targets, (address) => graph.get(address)?.inputs ?? []);
  // The state must note what is forced on these.
  const forced = new Set(targets.flatMap((target) => [...forcedBy(graph, target)]));
  return [...closure(targets, (address) => graph.get(address)?.needs ?? [])]
    .filter((address) => !read.has(address) && !forced.has(address) && !/^(data|module|local)\./.test(address))
    .map((address) => `${address}["${NO_INSTANCE}"]`);
}

export function excerptOf(config: TerraformConfig, graph: Graph, targets: readonly string[]): Excerpt {
  const needsOf = (address: string): readonly string[] => graph.get(address)?.needs ?? [];
  const addresses = [...graph.keys()];
  // These decide how a target is replaced.
  const aimedAt = new Set(targets);
  const forcing = addresses.filter((address) => [...forcedBy(graph, address)].some((each) => aimedAt.has(each)));
  // A variable's validation may refer to a block.
  const variables = JSON.stringify(config.variable ?? {});
  const always = addresses.filter(
    (address) => /^(output|module)\./.test(address) || address === PROVIDERS || variables.includes(address),
  );
  const kept = closure([...targets, ...forcing, ...always], needsOf);

  const leadingThere = (entries: readonly BlockJson[] | undefined): BlockJson[] | undefined =>
    entries?.filter((entry) => kept.has(destinationOf(entry)) || !graph.has(destinationOf(entry)));
  const { variable, value } = EXCERPT_GUARD;
  const validation = { condition: `\${var.${variable} == "${value}"}`, error_message: WARNING };
  const part = {
    ...config,
    variable: { ...config.variable, [variable]: { description: WARNING, validation } },
    ...only(config, kept),
    import: leadingThere(config.import),
    moved: leadingThere(config.moved),
  };
  return { config: part, targets: [...targets, ...emptyTargets(graph, targets)] };
}
