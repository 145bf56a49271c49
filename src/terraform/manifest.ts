/** One Fission object as Terraform resources, under whichever applier the scope has. */
import type { Construct } from "constructs";
import { API_VERSION, type Kind } from "../fission/kinds";
import type { Applier, Handling, KubernetesObject, Seed } from "./applier";
import { Block, type Body } from "./block";
import { concat, digest, type Expression, hcl, raw, type Text } from "./expression";
import type { ITerraformDependable } from "./framework";
import { kubectlApplier } from "./kubectl-applier";
import { kubernetesApplier } from "./kubernetes-applier";
import type { ApplierName, Target } from "./target";

const APPLIERS: Record<ApplierName, Applier> = { kubernetes: kubernetesApplier, kubectl: kubectlApplier };

/** How many characters a name grows by, for each kind of identity. */
export const KEYED_SUFFIX_LENGTH = 14;
export const REVISION_SUFFIX_LENGTH = 9;

/** When a change makes another object instead of editing this one. */
export type Identity =
  /** Never. */
  | { readonly type: "fixed" }
  /** When `key`, which Terraform must know at plan time, changes. Going back to a key that still exists is free. */
  | { readonly type: "keyed"; readonly key: () => Text }
  /** When anything in the object or in `also` changes, even a value that is unknown until the apply. */
  | {
      readonly type: "revised";
      readonly also?: () => unknown;
      /** False if nothing needs the old object while the new one is made. */
      readonly overlaps?: boolean;
    };

export interface Description extends Omit<KubernetesObject["metadata"], "name"> {
  /** The name, or its start for an object that is not `fixed`. */
  readonly name: string;
  readonly spec: (name: Text) => object;
  readonly dependsOn: readonly ITerraformDependable[];
  readonly handling?: Handling;
  readonly enabled?: unknown;
  /** The object exists already, and Terraform imports it. */
  readonly adopted?: boolean;
  readonly notes?: Body["notes"];
}

export interface ManifestOptions {
  readonly target: Target;
  readonly kind: Kind;
  readonly identity?: Identity;
  /** Called at synth. */
  readonly describe: () => Description;
}

function orUndefined<T extends object>(map: T | undefined): T | undefined {
  return map && Object.keys(map).length > 0 ? map : undefined;
}

export class Manifest {
  readonly resource: Block;
  private readonly applier: Applier;
  private readonly identity: Identity;
  private readonly revision?: Block;
  private readonly prerequisites: Block[] = [];

  /** Its resources are children of `scope`, and their ids are part of users' Terraform addresses. */
  constructor(
    private readonly scope: Construct,
    private readonly options: ManifestOptions,
  ) {
    const { applier, previousApplier } = options.target.options;
    this.applier = APPLIERS[applier];
    this.identity = options.identity ?? { type: "fixed" };
    if (this.identity.type === "revised") this.revision = this.addRevision(this.identity.also);
    this.applier.prepare(options.target);
    this.resource = new Block(scope, "Resource", this.applier.resourceType, () => this.body());
    if (!previousApplier) return;
    APPLIERS[previousApplier].prepare(options.target);
    if (this.overlaps) this.prerequisites.push(this.addPrevious(APPLIERS[previousApplier]));
    // Terraform orders deletions by what a resource depended on, and an imported one has no past. This one is new.
    if (options.kind === "Function" && this.identity.type === "fixed" && !this.applier.upserts) {
      new Block(scope, "Moved", "terraform_data", () => ({ arguments: {}, dependsOn: [this.resource] }));
    }
  }

  /** The object's name on the cluster. */
  get name(): Text {
    if (this.identity.type !== "keyed") return this.declaredName(this.options.describe().name);
    return hcl`${this.resource.at("")}[${this.identity.key()}]${raw(this.applier.namePath)}`;
  }

  /** Lets the description's `handling.seeded` work on every applier. */
  seed(describe: () => Pick<Seed, "values"> & { readonly spec: object }): void {
    const seed = this.applier.seed?.(this.scope, this.options.target, () => {
      const { name, namespace, dependsOn } = this.options.describe();
      const { spec, values } = describe();
      const object = { apiVersion: API_VERSION, kind: this.options.kind, metadata: { name, namespace }, spec };
      return { object, values, dependsOn };
    });
    if (seed) this.prerequisites.push(seed);
  }

  private get overlaps(): boolean {
    return this.identity.type === "keyed" || (this.identity.type === "revised" && this.identity.overlaps !== false);
  }

  private addRevision(also?: () => unknown): Block {
    return new Block(this.scope, "Revision", "terraform_data", () => {
      const { name, namespace, labels, annotations, spec } = this.options.describe();
      const content = digest([name, namespace, labels, annotations, spec(name), also?.()], 64);
      return { arguments: { triggers_replace: hcl`sensitive(${content})` } };
    });
  }

  /** The two appliers' names differ, because both objects exist during a switch. */
  private declaredName(start: string): Text {
    const { applier } = this.options.target.options;
    if (this.revision) {
      return concat(start, "-", hcl`substr(sha1(${concat(applier, this.revision.at(".id"))}), 0, 8)`);
    }
    if (this.identity.type === "fixed") return start;
    // An object that timed out is tainted, and its replacement needs a name of its own.
    const attempt = hcl`substr(sha1(${concat(applier, raw("plantimestamp()"))}), 0, 4)`;
    return concat(start, "-", raw("each.key"), "-", attempt);
  }

  /** With no instances, and depended on, so that Terraform deletes the old applier's copy only after its users have moved. */
  private addPrevious(applier: Applier): Block {
    const { target, kind } = this.options;
    const previous = new Block(this.scope, "Previous", applier.resourceType, () => {
      const body = applier.body(target, { apiVersion: API_VERSION, kind, metadata: { name: "none" }, spec: {} }, {});
      return { ...body, arguments: { ...body.arguments, count: 0 }, lifecycle: { create_before_destroy: true } };
    });
    previous.overrideLogicalId(this.resource.friendlyUniqueId);
    return previous;
  }

  private body(): Body {
    const { target, kind } = this.options;
    const { identity } = this;
    const description = this.options.describe();
    const { namespace, labels, annotations, enabled = true } = description;
    const name = this.declaredName(description.name);
    const metadata = { name, namespace, labels: orUndefined(labels), annotations: orUndefined(annotations) };
    const object = { apiVersion: API_VERSION, kind, metadata, spec: description.spec(name) };
    const handling: Handling = {
      ...description.handling,
      frozen: identity.type === "keyed" ? ["metadata.name", ...(description.handling?.frozen ?? [])] : undefined,
      renamedOnChange: identity.type === "revised" || undefined,
    };
    const body = this.applier.body(target, object, handling);
    return {
      provider: body.provider,
      dependsOn: [...description.dependsOn, ...this.prerequisites],
      arguments: {
        ...body.arguments,
        for_each: identity.type === "keyed" ? hcl`toset([${identity.key()}])` : undefined,
        count: enabled === true ? undefined : enabled === false ? 0 : hcl`${enabled} ? 1 : 0`,
      },
      // The old object serves until whatever refers to it has moved to the new one.
      lifecycle: this.overlaps ? { ...body.lifecycle, create_before_destroy: true } : body.lifecycle,
      companions: identity.type === "fixed" ? this.handOver(description, body.provider) : undefined,
      notes: description.notes,
    };
  }

  /** The blocks that take an existing object from the Fission CLI or from the other applier, without deleting it. */
  private handOver({ name, namespace, adopted, enabled = true }: Description, provider?: string): Body["companions"] {
    const { previousApplier } = this.options.target.options;
    const { applier } = this;
    const isImported = adopted || (previousApplier !== undefined && !applier.upserts);
    const id = applier.importId({ apiVersion: API_VERSION, kind: this.options.kind, name, namespace });
    const instances: Expression | undefined = enabled === true ? undefined : hcl`${enabled} ? toset(["0"]) : toset([])`;
    const to = instances ? `${this.resource.address}[0]` : this.resource.address;
    const from = previousApplier && `${APPLIERS[previousApplier].resourceType}.${this.resource.friendlyUniqueId}`;
    return {
      import: isImported && enabled !== false ? [{ to, id, provider, for_each: instances }] : undefined,
      removed: from ? [{ from, lifecycle: { destroy: false } }] : undefined,
    };
  }
}
