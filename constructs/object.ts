import { Construct } from "constructs";
import type { z } from "zod";
import type { Kind } from "../src/fission/kinds";
import { NAME_LIMIT } from "../src/fission/limits";
import { defaultName, isDnsLabel, shorten } from "../src/fission/names";
import { addressBy } from "../src/terraform/addresses";
import { isToken } from "../src/terraform/expression";
import type { ITerraformDependable, TerraformResource } from "../src/terraform/framework";
import type { Description } from "../src/terraform/manifest";
import type { Target } from "../src/terraform/target";
import { check } from "./support/check";
import { Claims } from "./support/claims";
import { fail } from "./support/errors";
import { settingsOf, targetOf } from "./support/settings";
import { warnOfSplitCluster } from "./support/warnings";
import type { Tenant } from "./tenant";

/** The props that every construct takes. */
export interface CommonProps {
  /**
   * The object's name on the cluster.
   * @default - the stack's id and the construct's path in kebab case, shortened with a hash when too long
   */
  readonly name?: string;
  /**
   * The object's namespace. Fission allows no references between namespaces.
   * @default - `configure`'s, else "default"
   */
  readonly namespace?: string | Tenant;
  /**
   * Kubernetes labels.
   * @default {}
   */
  readonly labels?: Readonly<Record<string, string>>;
  /**
   * Kubernetes annotations.
   * @default {}
   */
  readonly annotations?: Readonly<Record<string, string>>;
  /**
   * Constructs of this library, and any Terraform resources, that must be deployed first.
   * @default []
   */
  readonly dependsOn?: readonly ITerraformDependable[];
}

/** Where to find an object that this stack does not own. */
export interface ExistingAttributes {
  /** The object's name on the cluster. */
  readonly name: string;
  /**
   * The object's namespace.
   * @default - `configure`'s, else "default"
   */
  readonly namespace?: string | Tenant;
}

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

/** An object that this stack deploys. Other resources can list it in their `dependsOn`. */
export abstract class OwnedObject extends FissionObject implements ITerraformDependable {
  /** The Terraform resource, as an escape hatch. */
  abstract readonly resource: TerraformResource;
  /** @internal */
  protected isAdopted = false;

  /** @internal */
  constructor(
    scope: Construct,
    id: string,
    type: ObjectType,
    private readonly common: CommonProps,
  ) {
    super(scope, id, type, common);
    const claims = Claims.of(this.target);
    if (claims.isEmpty) warnOfSplitCluster(this, this.target);
    claims.take(this, this.claim);
    addressBy(this, () => this.logicalId(type.word ?? type.kind.toLowerCase()));
  }

  /** What Terraform waits for when something depends on this construct. */
  get fqn(): string {
    return this.completion.fqn;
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
    const base = isToken(this.declaredName) ? defaultName(this.node.path, NAME_LIMIT) : this.declaredName;
    return shorten(base + suffix, limit);
  }

  /** @internal Checks that this object may refer to `other`. */
  refersTo(prop: string, other: FissionObject): void {
    const isKnown = !isToken(this.namespace) && !isToken(other.namespace);
    if (isKnown && other.namespace !== this.namespace) {
      fail(
        this,
        `${prop} is in namespace "${other.namespace}" and this construct is in "${this.namespace}", but Fission allows ` +
          "no references across namespaces. Give both the same namespace.",
      );
    }
    if (other.target.stack === this.target.stack && other.target.alias !== this.target.alias) {
      fail(this, `${prop} is deployed with another provider, so on another cluster. Configure both with the same one.`);
    }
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
    };
  }

  /** @internal The name in `"namespace/name"`. */
  protected nameToAdopt(id: string): string {
    const [namespace = "", name = "", ...rest] = String(id).split("/");
    if (rest.length > 0 || ![namespace, name].every((part) => isDnsLabel(part, NAME_LIMIT))) {
      fail(this, `adopt was given "${id}". Pass "namespace/name", as in "default/hello".`);
    }
    if (!isToken(this.namespace) && namespace !== this.namespace) {
      fail(
        this,
        `adopt names the namespace "${namespace}", and this construct is in "${this.namespace}". Set namespace: "${namespace}".`,
      );
    }
    return name;
  }

  /** @internal */
  protected takeOver(id: string): this {
    const name = this.nameToAdopt(id);
    if (this.common.name !== undefined && this.common.name !== name) {
      fail(
        this,
        `adopt names "${name}", and name is "${this.common.name}". Remove name: an adopted object keeps its own.`,
      );
    }
    const claims = Claims.of(this.target);
    claims.release(this.claim);
    this.declaredName = name;
    this.isAdopted = true;
    claims.take(this, this.claim);
    return this;
  }

  private logicalId(word: string): string | undefined {
    const place = this.kind === "FissionTenant" ? [] : [this.namespace];
    const parts = [word, this.target.alias, ...place, this.declaredName].filter(Boolean);
    return parts.some(isToken) ? undefined : parts.join("_");
  }

  private get claim(): string {
    const place = this.kind === "FissionTenant" ? "" : `${this.namespace}/`;
    return `the ${this.kind} name "${place}${this.declaredName}"`;
  }
}
