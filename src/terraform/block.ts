/** Resources and data sources whose bodies are written at synth, when every construct exists. No binding is needed. */
import { Construct } from "constructs";
import { UserError } from "../base/user-error";
import type { Role } from "../contracts/stack-description";
import { logicalIdOf } from "./addresses";
import {
  concat,
  Expression,
  hcl,
  isPlainObject,
  lateReference,
  publicToken,
  raw,
  templates,
  type Text,
  toJson,
} from "./expression";
import {
  dependable,
  type IResolvable,
  type ITerraformDependable,
  TerraformDataSource,
  TerraformResource,
  TerraformStack,
} from "./framework";
import { isLetGo } from "./letting-go";
import { idlePassOf } from "./preparing";
import { handOn } from "./writing";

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
  readonly replace_triggered_by?: readonly string[];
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
  /** An argument whose overrides the body has taken into account, so that they must not be added again. */
  readonly absorbs?: string;
}

type Json = Record<string, unknown>;
type Config = Partial<Record<"resource" | "data", Record<string, Record<string, Json>>>>;

function dependencyAddresses(element: Construct, dependencies: readonly ITerraformDependable[]): string[] {
  const stack = TerraformStack.of(element);
  return [...new Set(dependencies)].flatMap((dependency) => {
    if (dependency instanceof Block && !dependency.isDeclared) return [];
    const home = Construct.isConstruct(dependency) ? TerraformStack.of(dependency) : stack;
    if (home === stack) return dependency instanceof Block ? dependency.address : dependable(dependency);
    // `depends_on` cannot cross stacks, so the whole stack waits.
    stack.addDependency(home);
    return [];
  });
}

/** Adds the library's settings to the user's, which came through the escape hatch and win. Lists, such as `depends_on`, join. */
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
  };
  const theirs = { ...blocks[element.friendlyUniqueId] };
  if (body.absorbs) delete theirs[body.absorbs];
  blocks[element.friendlyUniqueId] = merge(ours, theirs) as Json;
  return merge(toJson(body.companions ?? {}), config) as Config;
}

export function refuseHcl(element: Construct): never {
  throw new UserError(
    `${element.node.path}: cdktf-fission cannot be synthesized as HCL, because CDKTF's HCL output mangles manifests. ` +
      "Run the synth without --hcl: Terraform reads the JSON just as well.",
  );
}

export interface BlockOptions {
  /** Asked at synth. With false the stack does not have the block, and a dependency on it is dropped. */
  readonly when?: () => boolean;
  /** Gives the top-level blocks that carry it over from an earlier format of the state. See `migrations/`. */
  readonly carriedBy?: (block: Block) => object;
  /** What the tools are to know it as. */
  readonly role?: Role;
  /** Asked at synth. With true the stack does not have the block either, and Terraform forgets what it made. */
  readonly isForgotten?: () => boolean;
  /** A block of another type, whose logical id this one shares. */
  readonly twin?: Block;
}

export class Block extends TerraformResource {
  private isAddressedByUser = false;
  private reference?: string;
  private readonly isIdlePass = idlePassOf(this.cdktfStack);

  constructor(
    scope: Construct,
    id: string,
    type: string,
    private readonly body: () => Body,
    private readonly options: BlockOptions = {},
  ) {
    super(scope, id, { terraformResourceType: type });
  }

  get isDeclared(): boolean {
    return !this.isForgotten && (this.options.when?.() ?? true);
  }

  get role(): Role | undefined {
    return this.options.role;
  }

  private get isForgotten(): boolean {
    return this.options.isForgotten?.() ?? isLetGo(this);
  }

  /** Ask at synth: `adopt` changes an object's name, and so this. */
  override get friendlyUniqueId(): string {
    const { twin } = this.options;
    return twin?.friendlyUniqueId ?? ((!this.isAddressedByUser && logicalIdOf(this)) || this.pathId);
  }

  /** The logical id that CDKTF would give. */
  get pathId(): string {
    return this.options.twin?.pathId ?? super.friendlyUniqueId;
  }

  get address(): string {
    return `${this.terraformResourceType}.${this.friendlyUniqueId}`;
  }

  override get fqn(): string {
    return (this.reference ??= publicToken(this.cdktfStack, () => this.at("")));
  }

  override interpolationForAttribute(attribute: string): IResolvable {
    return lateReference(this.cdktfStack, () => this.at(`${this.forEach ? ".*" : ""}.${attribute}`));
  }

  override overrideLogicalId(id: string): void {
    this.isAddressedByUser = true;
    super.overrideLogicalId(id);
  }

  // Terraform refuses two moves to one address, so after the user's own the library makes none.
  override moveFromId(id: string): void {
    this.isAddressedByUser = true;
    super.moveFromId(id);
  }

  override addMoveTarget(target: string): void {
    this.isAddressedByUser = true;
    super.addMoveTarget(target);
  }

  /** An expression for `path`, such as `.id`, within this resource. */
  at(path: string): Expression {
    return new Expression(() => this.address + path);
  }

  /** What the user has given to `addOverride` under the argument `name`, unless it stands for the whole argument. */
  overridesOf(name: string): Json | undefined {
    const overrides = templates((this.rawOverrides as Json)[name]);
    return isPlainObject(overrides) ? overrides : undefined;
  }

  /** `removed` blocks that let go of the resource of another type that stood in this one's place. */
  forgetting(type: string): object[] {
    const ids = new Set([this.friendlyUniqueId, this.pathId]);
    return [...ids].map((id) => ({ from: `${type}.${id}`, lifecycle: { destroy: false } }));
  }

  override toTerraform(): object {
    if (this.isIdlePass()) return {};
    if (this.isForgotten) return { removed: this.forgetting(this.terraformResourceType) };
    if (!this.isDeclared) return {};
    const config = complete(this, super.toTerraform() as Config, this.body());
    return handOn(this.cdktfStack, merge(this.options.carriedBy?.(this) ?? {}, config) as Config);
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
    private readonly when: () => boolean = () => true,
  ) {
    super(scope, id, { terraformResourceType: type });
  }

  get isDeclared(): boolean {
    return this.when() && !isLetGo(this);
  }

  get address(): string {
    return `data.${this.terraformResourceType}.${this.friendlyUniqueId}`;
  }

  at(path: string): Expression {
    return raw(this.address + path);
  }

  override toTerraform(): Config {
    return this.isDeclared ? complete(this, super.toTerraform() as Config, this.body()) : {};
  }

  override toHclTerraform(): never {
    return refuseHcl(this);
  }
}
