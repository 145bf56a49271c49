/** Resources and data sources whose bodies are written at synth, when every construct exists. No binding is needed. */
import { Construct } from "constructs";
import { UserError } from "../user-error";
import { concat, type Expression, hcl, raw, type Text, toJson } from "./expression";
import {
  dependable,
  type ITerraformDependable,
  TerraformDataSource,
  TerraformResource,
  TerraformStack,
} from "./framework";

export interface Condition {
  readonly condition: Expression;
  readonly error_message: Text;
}

/** `text` as part of a condition's message. Terraform rewraps every line that is not indented. */
export function verbatim(text: Text): Expression {
  return hcl`indent(2, ${concat("\n", text)})`;
}

export interface Lifecycle {
  readonly create_before_destroy?: boolean;
  readonly ignore_changes?: readonly string[];
  readonly precondition?: readonly Condition[];
  readonly postcondition?: readonly Condition[];
}

export interface Body {
  /** Arguments, nested blocks and meta-arguments, under Terraform's own names. */
  readonly arguments: Readonly<Record<string, unknown>>;
  readonly provider?: string;
  readonly dependsOn?: readonly ITerraformDependable[];
  readonly lifecycle?: Lifecycle;
  /** Top-level `import` and `removed` blocks that go with this one. */
  readonly companions?: Readonly<Record<string, readonly unknown[] | undefined>>;
  /** Notes for the library's tools, which Terraform ignores. */
  readonly notes?: Readonly<Record<string, unknown>>;
}

type Json = Record<string, unknown>;
type Config = Partial<Record<"resource" | "data", Record<string, Record<string, Json>>>>;

function dependencyAddresses(element: Construct, dependencies: readonly ITerraformDependable[]): string[] {
  const stack = TerraformStack.of(element);
  return [...new Set(dependencies)].flatMap((dependency) => {
    const home = Construct.isConstruct(dependency) ? TerraformStack.of(dependency) : stack;
    if (home === stack) return dependency instanceof Block ? dependency.address : dependable(dependency);
    // `depends_on` cannot cross stacks, so the whole stack waits.
    stack.addDependency(home);
    return [];
  });
}

/** Adds the library's settings to the user's, which came through the escape hatch and win. */
function merge(ours: unknown, theirs: unknown): unknown {
  if (Array.isArray(ours) && Array.isArray(theirs)) return [...(ours as unknown[]), ...(theirs as unknown[])];
  if (ours?.constructor !== Object || theirs?.constructor !== Object) return theirs ?? ours;
  const merged = { ...(ours as Json) };
  for (const [key, value] of Object.entries(theirs)) merged[key] = merge(merged[key], value);
  return merged;
}

function complete(element: Block | DataBlock, config: Config, body: Body): Config {
  const blocks = (config.resource ?? config.data)?.[element.terraformResourceType];
  if (!blocks) return config;
  const dependsOn = dependencyAddresses(element, body.dependsOn ?? []);
  const ours = {
    ...(toJson({ ...body.arguments, lifecycle: body.lifecycle, provider: body.provider }) as Json),
    depends_on: dependsOn.length > 0 ? dependsOn : undefined,
    "//": body.notes,
  };
  blocks[element.friendlyUniqueId] = merge(ours, blocks[element.friendlyUniqueId]) as Json;
  return merge(toJson(body.companions ?? {}), config) as Config;
}

export function refuseHcl(element: Construct): never {
  throw new UserError(
    `${element.node.path}: cdktf-fission cannot be synthesized as HCL, because CDKTF's HCL output mangles manifests. ` +
      "Run the synth without --hcl: Terraform reads the JSON just as well.",
  );
}

export class Block extends TerraformResource {
  constructor(
    scope: Construct,
    id: string,
    type: string,
    private readonly body: () => Body,
  ) {
    super(scope, id, { terraformResourceType: type });
  }

  get address(): string {
    return `${this.terraformResourceType}.${this.friendlyUniqueId}`;
  }

  /** An expression for `path`, such as `.id`, within this resource. */
  at(path: string): Expression {
    return raw(this.address + path);
  }

  override toTerraform(): Config {
    return complete(this, super.toTerraform() as Config, this.body());
  }

  override toHclTerraform(): never {
    return refuseHcl(this);
  }
}

export class DataBlock extends TerraformDataSource {
  constructor(
    scope: Construct,
    id: string,
    type: string,
    private readonly body: () => Body,
  ) {
    super(scope, id, { terraformResourceType: type });
  }

  at(path: string): Expression {
    return raw(`data.${this.terraformResourceType}.${this.friendlyUniqueId}${path}`);
  }

  override toTerraform(): Config {
    return complete(this, super.toTerraform() as Config, this.body());
  }

  override toHclTerraform(): never {
    return refuseHcl(this);
  }
}
