/** The shape of a stack's `cdk.tf.json`. */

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
  import?: Block[];
}

export function entriesOf(blocks: Blocks = {}): { type: string; name: string; block: Block }[] {
  return Object.entries(blocks).flatMap(([type, named]) =>
    Object.entries(named).map(([name, block]) => ({ type, name, block })),
  );
}
