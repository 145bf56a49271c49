/** The shape of a stack's `cdk.tf.json`. */
import { mkdir, rename, writeFile } from "node:fs/promises";
import path from "node:path";

export const CONFIG_FILE = "cdk.tf.json";

/** With a stack's name, that of the data source through which CDKTF reads its outputs. */
export const CROSS_STACK_PREFIX = "cross-stack-reference-input-";

export type BlockJson = Record<string, unknown>;

/** By type, then by name. */
export type Blocks = Record<string, Record<string, BlockJson>>;

export interface TerraformConfig {
  terraform?: { required_providers?: Record<string, { source?: string; version?: string }> } & BlockJson;
  provider?: Record<string, BlockJson | BlockJson[]>;
  resource?: Blocks;
  data?: Blocks;
  ephemeral?: Blocks;
  module?: Record<string, BlockJson>;
  variable?: BlockJson;
  locals?: BlockJson;
  output?: BlockJson;
  moved?: BlockJson[];
  import?: BlockJson[];
}

export function entriesOf(blocks: Blocks = {}): { type: string; name: string; block: BlockJson }[] {
  return Object.entries(blocks).flatMap(([type, named]) =>
    Object.entries(named).map(([name, block]) => ({ type, name, block })),
  );
}

/** That of the default workspace, if the backend is a file. A relative one starts at the stack's folder. */
export function localStatePathOf({ terraform }: TerraformConfig): string | undefined {
  return (terraform?.backend as { local?: { path?: string } } | undefined)?.local?.path;
}

export async function writeConfig(directory: string, config: TerraformConfig): Promise<void> {
  await mkdir(directory, { recursive: true });
  // By a rename, since another command may be reading it.
  const file = path.join(directory, CONFIG_FILE);
  await writeFile(`${file}.new`, JSON.stringify(config, null, 2));
  await rename(`${file}.new`, file);
}
