/** `--changed`: which of a stack's resources can have a plan, given what was last deployed from here. */
import { sha256Hex } from "../base/bytes";
import { closure, graphOf, type Node, PROVIDERS } from "../contracts/config-graph";
import { Batches, type ItemHashes } from "./batches";
import { type Excerpt, excerptOf } from "./excerpt";
import type { Stack } from "./synth";

/** Hashes of what a deploy was given. */
export interface Fingerprint {
  /** Of all that is no block, such as variables and the backend. */
  readonly surroundings: string;
  readonly blocks: Readonly<Record<string, string>>;
}

export type Scope =
  | { readonly type: "full"; readonly reason?: string }
  /** With no targets there is nothing to do. */
  | { readonly type: "changed"; readonly targets: readonly string[] };

/** Their results can change while the configuration does not. */
const IMPURE_CALL = /\b(file\w*|templatefile|pathexpand|timestamp|plantimestamp|uuid|bcrypt)\s*\(/;
/** The library's own, whose first results stay. */
const STEADY_CALL = /plantimestamp\(\)|sensitive\(uuid\(\)\)|file\(join\(\\"\\", \[\\"uploads\//g;

/** What `graphOf` reads, and what only takes effect when a resource's address comes or goes. */
const BLOCK_KEYS = ["//", "resource", "data", "module", "locals", "output", "provider", "import", "moved", "removed"];

const isResource = (address: string): boolean => !/^(local|output)\./.test(address) && address !== PROVIDERS;

export class ChangeFinder {
  readonly fingerprint: Fingerprint;
  private readonly batches: Batches;
  private readonly graph: Map<string, Node>;

  /** `inputs` is whatever else decides the plan. */
  constructor(
    private readonly stack: Pick<Stack, "config" | "description">,
    inputs: unknown,
  ) {
    this.batches = new Batches(stack.config, stack.description);
    this.graph = graphOf(this.batches.config);
    const rest = Object.entries(stack.config).filter(([key]) => !BLOCK_KEYS.includes(key));
    this.fingerprint = {
      surroundings: sha256Hex(JSON.stringify([rest, inputs])),
      blocks: Object.fromEntries([...this.graph].map(([address, { text }]) => [address, sha256Hex(text).slice(0, 32)])),
    };
  }

  since(last: Fingerprint): Scope {
    const { graph, fingerprint } = this;
    const full = (reason: string): Scope => ({ type: "full", reason });
    if (last.surroundings !== fingerprint.surroundings) return full("variables or Terraform's settings have changed");
    if (this.stack.config.ephemeral) return full("the stack has ephemeral resources");
    if ("check" in this.stack.config) return full("the stack has check blocks");
    const gone = Object.keys(last.blocks).filter((address) => !graph.has(address));
    if (gone.some((address) => address.startsWith("output."))) return full("an output has been removed");

    const affected = this.affectedSince(last);
    if (affected.has(PROVIDERS)) return full("a provider's settings may have changed");

    // Terraform updates an output only if it plans all that the output reads.
    const outputs = [...affected].filter((address) => address.startsWith("output."));
    const read = closure(outputs, (address) => (isResource(address) ? [] : graph.get(address)!.inputs));
    const targets = [...new Set([...affected, ...read, ...gone])].filter(isResource);
    if (targets.length === 0 && outputs.length > 0) return full("only outputs have changed");
    return { type: "changed", targets };
  }

  /** `targets` are those since `last`. */
  excerptFor(targets: readonly string[], last: Fingerprint, hashes: ItemHashes): Excerpt {
    const config = this.batches.cutDown(this.graph, this.affectedSince(last), hashes);
    return excerptOf(config, graphOf(config), targets);
  }

  private affectedSince(last: Fingerprint): Set<string> {
    const { graph, fingerprint } = this;
    const edited = [...graph.keys()].filter((address) => last.blocks[address] !== fingerprint.blocks[address]);
    const readers = new Map<string, string[]>([...graph.keys()].map((address) => [address, []]));
    for (const [address, { inputs }] of graph) for (const input of inputs) readers.get(input)!.push(address);
    return closure([...edited, ...this.unsteady()], (address) => readers.get(address) ?? []);
  }

  /** What can change with no edit: the user's data sources and modules, and whatever reads a file or the time. */
  private unsteady(): string[] {
    const { owners, steps, bookkeeping } = this.stack.description;
    const own = new Set([
      ...owners.flatMap(({ addresses }) => addresses),
      ...[...steps, ...bookkeeping].map(({ address }) => address),
      ...this.batches.itemLocals,
    ]);
    const isUnsteady = ([address, { text }]: [string, Node]): boolean =>
      own.has(address)
        ? IMPURE_CALL.test(text.replace(STEADY_CALL, ""))
        : /^(data|module)\./.test(address) || IMPURE_CALL.test(text);
    return [...this.graph].filter(isUnsteady).map(([address]) => address);
  }
}
