import type { Construct } from "constructs";
import { sha256Hex } from "../src/base/bytes";
import { UserError } from "../src/base/user-error";
import type { Spec } from "../src/fission/kinds";
import { NAME_LIMIT } from "../src/fission/limits";
import { isDnsLabel } from "../src/fission/names";
import { isToken } from "../src/terraform/expression";
import type { ITerraformDependable, TerraformResource } from "../src/terraform/framework";
import type { Description } from "../src/terraform/objects/description";
import { addNamespace, addServedCheck, isOnboarded } from "../src/terraform/objects/namespace";
import { strict } from "./checks/check";
import { commonShape } from "./checks/common-props";
import { flag } from "./checks/schemas";
import type { CommonProps, ITenant } from "./interfaces/common";
import { OwnedObject } from "./object";
import { Claims } from "./scopes/claims";
import { releaseOf, settingsOf } from "./scopes/settings";

/** The props of a `Tenant`. Its name, labels and annotations are the namespace's. */
export interface TenantProps extends Omit<CommonProps, "namespace"> {
  /**
   * Delete the namespace on destroy, with everything in it, whoever put it there.
   * @default false
   */
  readonly deleteOnDestroy?: boolean;
}

const { name, labels, annotations, dependsOn } = commonShape();
const schema = strict<TenantProps>({ name, labels, annotations, dependsOn, deleteOnDestroy: flag.optional() });

function subjectOf(jwt: string): unknown {
  try {
    const [, claims = ""] = /^[\w-]+\.([\w-]+)\.[\w-]*$/.exec(jwt.trim()) ?? [];
    return (JSON.parse(Buffer.from(claims, "base64url").toString()) as { sub?: unknown }).sub;
  } catch {
    // The parser's message would quote the token.
    throw new UserError(
      "Tenant.nameFromToken: the token is not a JWT. Pass its three dot-separated parts, with no prefix.",
    );
  }
}

/** A namespace of one's own that Fission serves. Pass it as the `namespace` of other constructs, or of `configure`. */
export class Tenant extends OwnedObject implements ITenant {
  /**
   * A stable name for the holder of a JWT: `prefix` and 16 hex digits of the SHA-256 of its `sub` claim.
   * The signature is not verified, and the token reaches neither the output nor the state.
   */
  static nameFromToken(jwt: string, prefix: string = "tenant-"): string {
    if (isToken(jwt))
      throw new UserError(
        "Tenant.nameFromToken: the JWT must be known at synth. Read it from the environment or a file.",
      );
    const subject = subjectOf(jwt);
    if (typeof subject !== "string" || subject === "") {
      throw new UserError("Tenant.nameFromToken: the token has no sub claim. Use a token that names its holder.");
    }
    const name = prefix + sha256Hex(subject).slice(0, 16);
    if (isDnsLabel(name, NAME_LIMIT)) return name;
    throw new UserError(
      `Tenant.nameFromToken: the prefix "${prefix}" must be at most 47 lower-case letters, digits and hyphens.`,
    );
  }

  /** The namespace, which is also the Tenant's name. */
  override readonly namespace: string;
  /** The FissionTenant. Before Fission 1.27, which has none, the check that the namespace is served. */
  readonly resource: TerraformResource;
  /** Always true. */
  readonly isTenant = true;
  private readonly served: TerraformResource;

  constructor(scope: Construct, id: string, props: TenantProps = {}) {
    super(scope, id, { kind: "FissionTenant", schema }, props);
    const { target, name } = this;
    const { labels, annotations, dependsOn = [], deleteOnDestroy = false } = props;
    const { fissionNamespace } = settingsOf(this);
    const hasTenancyModes = releaseOf(this).has("tenant");
    this.namespace = name;
    // In `cluster` tenancy Fission makes a FissionTenant for each new namespace that has none, so ours comes first.
    const tenant = hasTenancyModes ? this.addFissionTenant(dependsOn) : undefined;
    const options = { target, name, labels, annotations, deleteOnDestroy };
    const namespace = addNamespace(this, { ...options, dependsOn: tenant ? [...dependsOn, tenant] : dependsOn });
    this.served = addServedCheck(this, { target, name, fissionNamespace, hasTenancyModes, namespace });
    this.resource = tenant ?? this.served;
    Claims.of(target).tenants.set(name, this.served);
  }

  /** @internal */
  protected override get completion(): ITerraformDependable {
    return this.served;
  }

  private addFissionTenant(dependsOn: readonly ITerraformDependable[]): TerraformResource {
    const { target, name } = this;
    const mustImport = target.options.applier === "kubernetes" && !isToken(name);
    const adopted = mustImport && isOnboarded(this, target, name);
    const spec = (): Spec<"FissionTenant"> => ({ namespace: name });
    const describe = (): Description => ({ name, dependsOn, adopted, spec });
    return this.addManifest({ describe }).resource;
  }
}
