/** `--changed`: which of a stack's resources can have a plan, given what was last deployed from here. */
import { sha256Hex } from "../bytes";
import { type Excerpt, excerptOf } from "./excerpt";
import { closure, graphOf, type Node, PROVIDERS } from "./graph";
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
  private readonly graph: Map<string, Node>;

  /** `inputs` is whatever else decides the plan. */
  constructor(
    private readonly stack: Pick<Stack, "config" | "description">,
    inputs: unknown,
  ) {
    this.graph = graphOf(stack.config);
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

    const edited = [...graph.keys()].filter((address) => last.blocks[address] !== fingerprint.blocks[address]);
    const readers = new Map<string, string[]>();
    for (const [address, { inputs }] of graph)
      for (const input of inputs) readers.set(input, [...(readers.get(input) ?? []), address]);
    const sweeps = this.sweeps();
    const affected = closure([...edited, ...this.unsteady()], (address) =>
      (readers.get(address) ?? []).filter((reader) => !sweeps.includes(reader) || this.isInTrigger(reader, address)),
    );
    if (affected.has(PROVIDERS)) return full("a provider's settings may have changed");

    // Terraform updates an output only if it plans all that the output reads.
    const outputs = [...affected].filter((address) => address.startsWith("output."));
    const read = closure(outputs, (address) => (isResource(address) ? [] : graph.get(address)!.inputs));
    const targets = [...new Set([...affected, ...read, ...gone])].filter(isResource);
    if (targets.length === 0 && outputs.length > 0) return full("only outputs have changed");
    return { type: "changed", targets };
  }

  /**
   * A sweep waits for every Package, so Terraform would plan them all.
   * It has nothing to do after a deploy that ended well, so it keeps only its trigger.
   */
  excerptFor(targets: readonly string[]): Excerpt {
    const { config } = this.stack;
    const [steps, graph] = [{ ...config.resource?.terraform_data }, new Map(this.graph)];
    for (const address of this.sweeps()) {
      const name = address.split(".")[1]!;
      steps[name] = { triggers_replace: steps[name]!.triggers_replace };
      const sweep = graph.get(address)!;
      const inputs = sweep.inputs.filter((input) => this.isInTrigger(address, input));
      graph.set(address, { ...sweep, inputs, needs: inputs });
    }
    return excerptOf({ ...config, resource: { ...config.resource, terraform_data: steps } }, graph, targets);
  }

  private sweeps(): string[] {
    return this.stack.description.steps.filter(({ step }) => step === "sweep").map(({ address }) => address);
  }

  private isInTrigger(step: string, input: string): boolean {
    const { triggers_replace } = this.stack.config.resource!.terraform_data![step.split(".")[1]!]!;
    return JSON.stringify(triggers_replace).includes(input);
  }

  /** What can change with no edit: the user's data sources and modules, and whatever reads a file or the time. */
  private unsteady(): string[] {
    const { owners, steps } = this.stack.description;
    const own = new Set([...owners.flatMap(({ addresses }) => addresses), ...steps.map(({ address }) => address)]);
    const isUnsteady = ([address, { text }]: [string, Node]): boolean =>
      own.has(address)
        ? IMPURE_CALL.test(text.replace(STEADY_CALL, ""))
        : /^(data|module)\./.test(address) || IMPURE_CALL.test(text);
    return [...this.graph].filter(isUnsteady).map(([address]) => address);
  }
}
