import { addressesIn, closure, graphOf, type Node } from "../../contracts/config-graph";
import { type BlockJson, entriesOf, type TerraformConfig } from "../../contracts/terraform-config";

/** Which resources, data sources and modules each one of a configuration waits for. */
export class Needs {
  readonly graph: ReadonlyMap<string, Node>;
  /** By address. */
  readonly blocks: ReadonlyMap<string, BlockJson>;
  private readonly known = new Map<string, readonly string[]>();
  private users?: Map<string, string[]>;

  constructor(private readonly config: TerraformConfig) {
    const entries = (prefix: string, blocks: TerraformConfig["resource"]): [string, BlockJson][] =>
      entriesOf(blocks).map(({ type, name, block }) => [`${prefix}${type}.${name}`, block]);
    const modules = Object.entries(config.module ?? {}).map(([name, block]) => [`module.${name}`, block] as const);
    this.graph = graphOf(config);
    this.blocks = new Map([...entries("", config.resource), ...entries("data.", config.data), ...modules]);
  }

  readonly of = (address: string): readonly string[] => {
    if (!this.known.has(address)) {
      // Empty meanwhile, for a cycle.
      this.known.set(address, []);
      const direct = [...(this.graph.get(address)?.needs ?? []), ...this.ofProviders(address)];
      this.known.set(address, this.withoutLocals(direct));
    }
    return this.known.get(address)!;
  };

  /** The other way round. */
  readonly usersOf = (address: string): readonly string[] => {
    if (!this.users) {
      this.users = new Map([...this.blocks.keys()].map((each) => [each, []]));
      for (const user of this.blocks.keys()) for (const need of this.of(user)) this.users.get(need)?.push(user);
    }
    return this.users.get(address) ?? [];
  };

  /** Those with `create_before_destroy`, which Terraform forces on all that they need. */
  createdFirst(): Set<string> {
    const asks = ([, { lifecycle }]: [string, BlockJson]): boolean =>
      (lifecycle as BlockJson)?.create_before_destroy === true;
    return closure(
      [...this.blocks].filter(asks).map(([address]) => address),
      this.of,
    );
  }

  /** Those that a resolved `value` refers to. */
  in(value: unknown): string[] {
    return this.withoutLocals(addressesIn(JSON.stringify(value)).filter((address) => this.graph.has(address)));
  }

  private withoutLocals(addresses: readonly string[]): string[] {
    return [...new Set(addresses.flatMap((address) => (address.startsWith("local.") ? this.of(address) : address)))];
  }

  /** A provider's settings may come from a resource. A module may use any provider. */
  private ofProviders(address: string): string[] {
    const block = this.blocks.get(address);
    if (!block) return [];
    const implied = address.replace(/^data\./, "").split(/[_.]/)[0];
    const [type, alias] = typeof block.provider === "string" ? block.provider.split(".") : [implied];
    const all = this.config.provider ?? {};
    const settings = type === "module" ? all : [all[type!] ?? []].flat().filter((each) => each.alias === alias);
    return this.in(settings).filter((need) => need !== address);
  }
}

export const dependenciesOf = (block: BlockJson): string[] => (block.depends_on ?? []) as string[];

export function waitFor(block: BlockJson, ...addresses: string[]): void {
  block.depends_on = [...new Set([...dependenciesOf(block), ...addresses])];
}
