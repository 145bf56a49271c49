/** A stack's configuration as blocks that refer to each other. */
import { entriesOf, type BlockJson, type TerraformConfig } from "./terraform-config";

export interface Node {
  /** Its JSON, without comments. */
  readonly text: string;
  /** The addresses whose changes can change its plan. */
  readonly inputs: readonly string[];
  /** Those, and the ones that it only comes after. */
  readonly needs: readonly string[];
}

/** The one node for all providers. */
export const PROVIDERS = "providers";

/** Anything that could be an address. They overlap, as in `a.b.c`, so this only looks ahead. */
const ADDRESS = /(?<![\w-]|(?<![\w-])data\.)(?=((?:data\.)?[\w-]+\.[\w-]+))/g;

/** The block of a resource's instance, or the module that holds it. */
export function blockOf(address: string): string {
  return /^(data\.)?[\w-]+\.[\w-]+/.exec(address)?.[0] ?? "";
}

/** The block that an `import` or a `moved` leads to. */
export function destinationOf({ to }: BlockJson): string {
  return blockOf(String(to));
}

function blocksOf(config: TerraformConfig): Map<string, BlockJson> {
  const named = (prefix: string, blocks: BlockJson = {}): [string, BlockJson][] =>
    Object.entries(blocks).map(([name, value]) => [`${prefix}.${name}`, { value }]);
  const blocks = new Map<string, BlockJson>([
    ...entriesOf(config.resource).map(({ type, name, block }): [string, BlockJson] => [`${type}.${name}`, block]),
    ...entriesOf(config.data).map(({ type, name, block }): [string, BlockJson] => [`data.${type}.${name}`, block]),
    ...named("module", config.module),
    ...named("local", config.locals),
    ...named("output", config.output),
    [PROVIDERS, { providers: config.provider }],
  ]);
  for (const entry of config.import ?? []) {
    const address = destinationOf(entry);
    const block = blocks.get(address);
    if (block) blocks.set(address, { ...block, imports: [block.imports, entry] });
  }
  return blocks;
}

/** All that could be an address in some JSON. */
export function addressesIn(json: string): string[] {
  return [...new Set([...json.replace(/\\./g, " ").matchAll(ADDRESS)].map(([, found]) => found!))];
}

export function graphOf(config: TerraformConfig): Map<string, Node> {
  const blocks = blocksOf(config);
  const nodeOf = (address: string, block: BlockJson): Node => {
    const text = JSON.stringify({ ...block, "//": undefined });
    const named = (json: string): string[] =>
      addressesIn(json).filter((found) => found !== address && blocks.has(found));
    const read = named(JSON.stringify({ ...block, "//": undefined, depends_on: undefined }));
    const needs = [...new Set([...read, ...named(JSON.stringify(block.depends_on ?? []))])];
    // For a resource `depends_on` is only an order. A data source is read again after it.
    return { text, needs, inputs: address.startsWith("data.") ? needs : read };
  };
  return new Map([...blocks].map(([address, block]) => [address, nodeOf(address, block)]));
}

/** `start`, and all that `next` leads to from there. */
export function closure(start: Iterable<string>, next: (address: string) => readonly string[]): Set<string> {
  const reached = new Set(start);
  for (const address of reached) next(address).forEach((each) => reached.add(each));
  return reached;
}
