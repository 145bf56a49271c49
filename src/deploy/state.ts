/** What the tools read of a stack's Terraform state. */
import { sha256Hex } from "../base/bytes";
import { bookkeepingAt } from "../contracts/bookkeeping";
import type { ItemHashes } from "./batches";

export interface State {
  /** A random id that it has for life. */
  readonly lineage?: string;
  /** Another after each write. Empty if there is no state. */
  readonly version: string;
  /** As text, and a sensitive one hidden. */
  readonly outputs: Record<string, string>;
  /** The same, with none hidden. */
  readonly values: Record<string, string>;
  readonly hashes: ItemHashes;
}

interface StateFile {
  readonly lineage?: string;
  readonly serial?: number;
  readonly outputs?: Record<string, { readonly sensitive?: boolean; readonly value?: unknown }>;
  readonly resources?: readonly {
    readonly module?: string;
    readonly type: string;
    readonly name: string;
    readonly instances: readonly {
      readonly attributes?: { readonly triggers_replace?: { readonly value?: { items?: Record<string, string> } } };
    }[];
  }[];
}

export function parseState(text: string): State {
  const { lineage, serial, outputs = {}, resources = [] } = JSON.parse(text.trim() || "{}") as StateFile;
  const values = Object.entries(outputs)
    .filter(([name]) => !name.startsWith("cross-stack-output-"))
    .map(([name, { value }]): [string, string] => [name, typeof value === "string" ? value : JSON.stringify(value)]);
  const shown = values.map(([name, text]): [string, string] => [name, outputs[name]!.sensitive ? "(sensitive)" : text]);
  const hashes = resources
    .filter(({ module, type, name }) => !module && bookkeepingAt(`${type}.${name}`))
    .map(
      ({ type, name, instances }) =>
        [`${type}.${name}`, instances[0]?.attributes?.triggers_replace?.value?.items] as const,
    );
  return {
    lineage,
    version: lineage ? sha256Hex(`${lineage}/${serial}`) : "",
    outputs: Object.fromEntries(shown),
    values: Object.fromEntries(values),
    hashes: Object.fromEntries(hashes),
  };
}
