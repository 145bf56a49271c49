/** The steps that see to many objects. Each refers to all of them, and a plan of a few must not pull in the rest. */
import { bookkeepingAt } from "../contracts/bookkeeping";
import { closure, type Node } from "../contracts/config-graph";
import type { StackDescription } from "../contracts/stack-description";
import { itemKeyOf, PARTIAL_VARIABLE, type StepName } from "../contracts/step-inputs";
import type { BlockJson, TerraformConfig } from "../contracts/terraform-config";

/** By the address of a step, and then by its key: the hash of an item, as the state has it. */
export type ItemHashes = Readonly<Record<string, Readonly<Record<string, string>> | undefined>>;

interface Batch {
  readonly address: string;
  readonly step: StepName;
  /** The name of its local value. */
  readonly items: string;
}

interface Settings extends BlockJson {
  readonly triggers_replace: { readonly items: string };
  readonly depends_on: readonly string[];
  readonly lifecycle?: { readonly replace_triggered_by: readonly string[] };
  readonly provisioner: readonly { readonly "local-exec": { readonly environment: object } }[];
}

const localOf = ({ items }: Batch, key: string): string => `${items}--${key}`;

export class Batches {
  /** The same as the stack's, with a local value for each item. */
  readonly config: TerraformConfig;
  /** The addresses of those. */
  readonly itemLocals: string[] = [];
  private readonly batches: readonly Batch[];
  /** The library's blocks that belong to no construct. */
  private readonly shared: ReadonlySet<string>;
  private readonly functions: readonly string[];

  constructor(config: TerraformConfig, { steps, bookkeeping, objects }: StackDescription) {
    this.batches = steps.flatMap(({ address, step, items }) => (items ? { address, step, items } : []));
    this.functions = objects.filter(({ kind }) => kind === "Function").map(({ address }) => address);
    const claims = steps.filter(({ step }) => step === "claims");
    this.shared = new Set([...bookkeeping, ...claims].map(({ address }) => address));
    const locals = { ...config.locals };
    for (const batch of this.batches) {
      const references: Record<string, string> = {};
      for (const [key, item] of Object.entries(locals[batch.items] as BlockJson)) {
        locals[localOf(batch, key)] = item;
        references[key] = `\${local.${localOf(batch, key)}}`;
        this.itemLocals.push(`local.${localOf(batch, key)}`);
      }
      locals[batch.items] = references;
    }
    this.config = this.batches.length > 0 ? { ...config, locals } : config;
  }

  /** Each step keeps only the `affected` items, and still gets the trigger that all of them would give it. */
  cutDown(graph: ReadonlyMap<string, Node>, affected: ReadonlySet<string>, hashes: ItemHashes): TerraformConfig {
    if (this.batches.length === 0) return this.config;
    const later = this.after(graph, affected);
    const isKept = (address: string): boolean => later.has(address) || this.shared.has(address);
    // The state must note that this comes after every object, or Terraform would delete one too early.
    const keepsOrder = [...affected].some((address) => bookkeepingAt(address)?.role === "bridge");
    // `finish` notes all that is written, and prunes the releases of what comes after, as after an Environment.
    const touched = new Set([...affected, ...this.functions.filter((address) => later.has(address))].map(itemKeyOf));
    const [locals, steps] = [{ ...this.config.locals }, { ...this.config.resource!.terraform_data }];
    for (const batch of this.batches) {
      const name = batch.address.split(".")[1]!;
      const step = steps[name] as Settings;
      const items = Object.entries(locals[batch.items] as BlockJson);
      const isAffected = ([key]: [string, unknown]): boolean =>
        affected.has(`local.${localOf(batch, key)}`) || (batch.step === "finish" && touched.has(key));
      const others = items.filter((item) => !isAffected(item)).map(([key]) => [key, hashes[batch.address]?.[key]]);
      const follows = step.lifecycle?.replace_triggered_by.filter((each) => affected.has(each)) ?? [];
      const { "local-exec": run } = step.provisioner[0]!;
      locals[batch.items] = Object.fromEntries(items.filter(isAffected));
      steps[name] = {
        triggers_replace: {
          ...step.triggers_replace,
          items: `\${merge(${JSON.stringify(Object.fromEntries(others))}, ${step.triggers_replace.items.slice(2, -1)})}`,
        },
        depends_on: keepsOrder ? step.depends_on : step.depends_on.filter(isKept),
        lifecycle: follows.length > 0 ? { replace_triggered_by: follows } : undefined,
        provisioner: [{ "local-exec": { ...run, environment: { ...run.environment, [PARTIAL_VARIABLE]: "true" } } }],
      };
    }
    return { ...this.config, locals, resource: { ...this.config.resource, terraform_data: steps } };
  }

  /** The `affected` blocks, and those that come after one by way of no shared block. */
  private after(graph: ReadonlyMap<string, Node>, affected: ReadonlySet<string>): Set<string> {
    const users = new Map<string, string[]>([...graph.keys()].map((address) => [address, []]));
    for (const [address, { needs }] of graph) for (const need of needs) users.get(need)!.push(address);
    return closure(affected, (address) => (this.shared.has(address) ? [] : (users.get(address) ?? [])));
  }
}
