import { Construct } from "constructs";
import type { z } from "zod";
import type { DescribedOwner } from "../src/contracts/stack-description";
import { factsOf, type Kind } from "../src/fission/kinds";
import { NAME_LIMIT } from "../src/fission/limits";
import { defaultName } from "../src/fission/names";
import { addressBy, logicalIdOf } from "../src/terraform/addresses";
import { Block, DataBlock } from "../src/terraform/block";
import { known, StackDescriber } from "../src/terraform/describer";
import type { ITerraformDependable, TerraformResource } from "../src/terraform/framework";
import { letGoOf } from "../src/terraform/letting-go";
import type { Description } from "../src/terraform/objects/description";
import { Manifest, type ManifestOptions } from "../src/terraform/objects/manifest";
import type { Target } from "../src/terraform/target";
import { check } from "./checks/check";
import { addPatch } from "./checks/patches";
import { warnOfSplitCluster } from "./checks/warnings";
import { canAdopt, nameToAdopt } from "./identity/adoption";
import { claimOn, logicalIdFor, nameDerivedFrom, type ObjectName } from "./identity/object-name";
import type { CommonProps } from "./interfaces/common";
import { Claims } from "./scopes/claims";
import { requireFeature, settingsOf, targetOf } from "./scopes/settings";

/** @internal */
export interface ObjectType {
  readonly kind: Kind;
  readonly schema: z.ZodType;
  readonly nameLimit?: number;
  /** How its Terraform addresses start, if not with its kind. */
  readonly word?: string;
}

/** An object on the cluster that constructs can refer to, whether this stack owns it or not. */
export abstract class FissionObject extends Construct {
  /** The object's namespace. */
  readonly namespace: string;
  /** @internal */
  readonly kind: Kind;
  /** @internal */
  readonly target: Target;
  /** @internal The name as declared, before any suffix. */
  protected declaredName: string;

  /** @internal */
  constructor(scope: Construct, id: string, type: ObjectType, props: CommonProps) {
    super(scope, id);
    check(this, type.schema, props);
    const namespace = props.namespace ?? settingsOf(this).namespace;
    this.kind = type.kind;
    this.target = targetOf(this);
    this.namespace = typeof namespace === "string" ? namespace : namespace.name;
    this.declaredName = props.name ?? defaultName(this.node.path, type.nameLimit ?? NAME_LIMIT);
    if (typeof namespace !== "string" && namespace.target.stack !== this.target.stack) {
      this.target.stack.addDependency(namespace.target.stack);
    }
  }

  /** The object's name on the cluster. */
  get name(): string {
    return this.declaredName;
  }

  /** @internal What an object that uses this one has to wait for. */
  get readiness(): readonly ITerraformDependable[] {
    return [];
  }
}

function blocksUnder({ node }: Construct): (Block | DataBlock)[] {
  return node.children.flatMap((child) => {
    if (child instanceof Block || child instanceof DataBlock) return child.isDeclared ? child : [];
    return child instanceof FissionObject ? [] : blocksUnder(child);
  });
}

function resourcesOf(owner: Construct): Pick<DescribedOwner, "addresses" | "roles"> {
  const blocks = blocksUnder(owner);
  const roles = blocks.flatMap((block) =>
    block instanceof Block && block.role ? [[block.role, block.address] as const] : [],
  );
  return { addresses: blocks.map(({ address }) => address), roles: Object.fromEntries(roles) };
}

/** An object that this stack deploys. Other resources can list it in their `dependsOn`. */
export abstract class OwnedObject extends FissionObject implements ITerraformDependable {
  /** The Terraform resource, as an escape hatch. */
  abstract readonly resource: TerraformResource;
  /** @internal */
  protected isAdopted = false;
  /** @internal */
  patchable?: Manifest;

  /** @internal */
  constructor(
    scope: Construct,
    id: string,
    type: ObjectType,
    private readonly common: CommonProps,
  ) {
    super(scope, id, type, common);
    settingsOf(this).installation?.needs.addObject(this);
    const claims = Claims.of(this.target);
    if (claims.isEmpty) warnOfSplitCluster(this, this.target);
    claims.take(this, claimOn(this.objectName));
    addressBy(this, () => logicalIdFor(this.objectName, type.word ?? type.kind.toLowerCase(), this.target.alias));
    StackDescriber.of(this.target.stack).add("owners", (): DescribedOwner => ({
      construct: this.node.path,
      kind: type.word === "job" ? "Job" : type.kind,
      ...{ name: known(this.declaredName), namespace: known(this.namespace) },
      fissionNamespace: known(settingsOf(this).fissionNamespace),
      logicalId: logicalIdOf(this),
      ...resourcesOf(this),
    }));
  }

  /** What Terraform waits for when something depends on this construct. */
  get fqn(): string {
    return this.completion.fqn;
  }

  /**
   * Sets a field of the Fission object that no prop reaches, under either applier. A list replaces the one that was
   * there, and `undefined` removes the field. Strings stay text, and tokens resolve.
   * @param path - As in `"spec.podspec.containers.0.image"`. For a key with a dot in it, pass the keys as an array.
   */
  patch(path: string | readonly (string | number)[], value: unknown): this {
    addPatch(this, this.patchable, path, value);
    return this;
  }

  /**
   * Has the next deploy forget this construct's objects and leave them on the cluster, with those of the constructs
   * inside it, such as a function's routes. After that deploy, delete the construct.
   */
  letGo(): this {
    letGoOf(this);
    return this;
  }

  /** @internal */
  protected get completion(): ITerraformDependable {
    return this.resource;
  }

  /** @internal */
  override get readiness(): readonly ITerraformDependable[] {
    return [this.completion];
  }

  /** @internal The Tenant that makes `namespace`, if this stack has one. Ask at synth. */
  tenantOf(namespace: string = this.namespace): ITerraformDependable[] {
    const tenant = Claims.of(this.target).tenants.get(namespace);
    return tenant ? [tenant] : [];
  }

  /** @internal A name of at most `limit` characters for an object that belongs to this one. */
  derivedName(limit: number, suffix: string = ""): string {
    return nameDerivedFrom(this, this.declaredName, suffix, limit);
  }

  /** @internal Whether the user has asked for it to come after `other`. */
  dependsOn(other: object): boolean {
    return this.common.dependsOn?.some((each) => each === other) ?? false;
  }

  /** @internal The parts of a manifest that come from the common props. Ask at synth. */
  protected describe(...uses: readonly (readonly ITerraformDependable[])[]): Omit<Description, "spec"> {
    const { labels, annotations, dependsOn = [] } = this.common;
    const declared = dependsOn.flatMap((item) => (item instanceof FissionObject ? item.readiness : item));
    return {
      name: this.declaredName,
      namespace: this.namespace,
      labels,
      annotations,
      dependsOn: [...this.tenantOf(), ...declared, ...uses.flat()],
      adopted: this.isAdopted,
      undeclared: this.isAdopted ? this.undeclared() : undefined,
    };
  }

  /** @internal The fields of an adopted object that keep their values, as `Description` has them. */
  protected undeclared(): Description["undeclared"] {
    return {};
  }

  /** @internal Declares the Fission object that this construct stands for, and that `patch` reaches. */
  protected addManifest(
    options: Pick<ManifestOptions, "identity" | "describe" | "verification">,
    scope: Construct = this,
  ): Manifest {
    requireFeature(this, factsOf(this.kind).since, this.kind);
    return (this.patchable = new Manifest(scope, { target: this.target, kind: this.kind, ...options }));
  }

  /** @internal */
  protected takeOver(id: string): this {
    this.renameTo(nameToAdopt(this, id, this.common.name));
    this.isAdopted = canAdopt();
    return this;
  }

  /** @internal */
  protected renameTo(name: string): void {
    const claims = Claims.of(this.target);
    claims.release(claimOn(this.objectName));
    this.declaredName = name;
    claims.take(this, claimOn(this.objectName));
  }

  private get objectName(): ObjectName {
    return { kind: this.kind, namespace: this.namespace, name: this.declaredName };
  }
}
