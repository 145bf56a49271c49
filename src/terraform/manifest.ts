/** One Fission object as Terraform resources, under whichever applier the scope has. */
import type { Construct } from "constructs";
import { API_VERSION, type Kind } from "../fission/kinds";
import { STACK_ANNOTATION } from "../fission/labels";
import type { Claim } from "../step-inputs";
import type { Applier, Handling, KubernetesObject, Seed } from "./applier";
import { Block, type Body } from "./block";
import { concat, type Expression, hcl, isDynamic, raw, type Text } from "./expression";
import type { ITerraformDependable } from "./framework";
import { kubectlApplier } from "./kubectl-applier";
import { kubernetesApplier } from "./kubernetes-applier";
import { Ownership } from "./ownership";
import { addLastingRevision, addRevision, addWatch } from "./revision";
import type { ApplierName, Target } from "./target";

const APPLIERS: Record<ApplierName, Applier> = { kubernetes: kubernetesApplier, kubectl: kubectlApplier };

/** How many characters a name grows by, for each kind of identity. */
export const KEYED_SUFFIX_LENGTH = 14;
export const REVISION_SUFFIX_LENGTH = 9;

/** When a change makes another object instead of editing this one. */
export type Identity =
  /** Never. With `recreatedOn`, a change of that value deletes the object and creates it under the same name. */
  | { readonly type: "fixed"; readonly recreatedOn?: () => unknown }
  /** Never, but its name ends as a revised object's does. */
  | { readonly type: "lasting" }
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
  /** The object exists already, and Terraform imports it. An expression says so at plan time. */
  readonly adopted?: boolean | Expression;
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
  private readonly watch?: Block;
  private readonly prerequisites: Block[] = [];

  /** Its resources are children of `scope`, and their ids are part of users' Terraform addresses. */
  constructor(
    private readonly scope: Construct,
    private readonly options: ManifestOptions,
  ) {
    const { applier, previousApplier } = options.target.options;
    const { identity = { type: "fixed" } } = options;
    this.applier = APPLIERS[applier];
    this.identity = identity;
    if (identity.type === "revised") this.revision = addRevision(scope, () => this.content(identity.also));
    if (identity.type === "lasting") this.revision = addLastingRevision(scope);
    if (identity.type === "fixed" && identity.recreatedOn) this.watch = addWatch(scope, identity.recreatedOn);
    this.applier.prepare(options.target);
    this.resource = new Block(scope, "Resource", this.applier.resourceType, () => this.body());
    if (identity.type === "fixed") this.guardOwnership();
    if (!previousApplier) return;
    APPLIERS[previousApplier].prepare(options.target);
    if (this.overlaps) this.waitFor(this.addPrevious(APPLIERS[previousApplier]));
    // Terraform orders deletions by what a resource depended on, and an imported one has no past. This one is new.
    if (options.kind === "Function" && identity.type === "fixed" && !this.applier.upserts) {
      new Block(scope, "Moved", "terraform_data", () => ({ arguments: {}, dependsOn: [this.resource] }));
    }
  }

  /** The object's name on the cluster. */
  get name(): Text {
    if (this.identity.type !== "keyed") return this.declaredName(this.options.describe().name);
    return hcl`${this.resource.at("")}[${this.identity.key()}]${raw(this.applier.namePath)}`;
  }

  /** The object as it will be sent, with what the user has added through `addOverride`. Ask at synth. */
  get object(): KubernetesObject {
    return this.resource.overridden("manifest", this.objectOf(this.options.describe()));
  }

  /** All that the object waits for, but the steps that guard it. Ask at synth. */
  get dependencies(): readonly ITerraformDependable[] {
    const added = this.resource.dependsOn ?? [];
    return [...this.options.describe().dependsOn, ...added.map((fqn) => ({ fqn }))];
  }

  waitFor(prerequisite: Block): void {
    this.prerequisites.push(prerequisite);
  }

  /** Lets the description's `handling.seeded` work on every applier. */
  seed(describe: () => Pick<Seed, "values"> & { readonly spec: object }): void {
    const { target, kind } = this.options;
    const seed = this.applier.seed?.(this.scope, target, () => {
      const { name, namespace, dependsOn, enabled = true } = this.options.describe();
      const { spec, values } = describe();
      const object = { apiVersion: API_VERSION, kind, metadata: { name, namespace }, spec };
      return { object, values, enabled, dependsOn: [...dependsOn, Ownership.of(target).step] };
    });
    if (seed) this.waitFor(seed);
  }

  private get overlaps(): boolean {
    return this.identity.type === "revised" ? this.identity.overlaps !== false : this.identity.type !== "fixed";
  }

  private content(also?: () => unknown): unknown {
    const { name, namespace, labels, annotations, spec } = this.options.describe();
    return [name, namespace, labels, annotations, spec(name), also?.()];
  }

  private guardOwnership(): void {
    const { target, kind } = this.options;
    const ownership = Ownership.of(target);
    this.waitFor(ownership.step);
    if (!this.applier.upserts) return;
    ownership.takeovers.push((): Claim | undefined => {
      const { name, namespace, adopted, enabled } = this.options.describe();
      // A token may come from something that waits for this step. Stacks may share a tenant, which has no namespace.
      if (adopted || enabled === false || !namespace || isDynamic([name, namespace])) return undefined;
      return { kind, name, namespace, path: this.scope.node.path };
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
    const describe = (): Body => {
      const body = applier.body(target, { apiVersion: API_VERSION, kind, metadata: { name: "none" }, spec: {} }, {});
      return { ...body, arguments: { ...body.arguments, count: 0 }, lifecycle: { create_before_destroy: true } };
    };
    return new Block(this.scope, "Previous", applier.resourceType, describe, { twin: this.resource });
  }

  private objectOf(description: Description): KubernetesObject {
    const { target, kind } = this.options;
    const { namespace, labels } = description;
    const name = this.declaredName(description.name);
    // Only an object with a fixed name can be mistaken for another stack's.
    const owner = this.identity.type === "fixed" && namespace && { [STACK_ANNOTATION]: target.stack.node.id };
    const annotations = orUndefined({ ...description.annotations, ...owner });
    const metadata = { name, namespace, labels: orUndefined(labels), annotations };
    return { apiVersion: API_VERSION, kind, metadata, spec: description.spec(name) };
  }

  private body(): Body {
    const { identity } = this;
    const description = this.options.describe();
    const { enabled = true } = description;
    const handling: Handling = {
      ...description.handling,
      frozen: identity.type === "keyed" ? ["metadata.name", ...(description.handling?.frozen ?? [])] : undefined,
      renamedOnChange: identity.type === "revised" || undefined,
    };
    const body = this.applier.body(this.options.target, this.objectOf(description), handling);
    return {
      provider: body.provider,
      dependsOn: [...description.dependsOn, ...this.prerequisites],
      arguments: {
        ...body.arguments,
        for_each: identity.type === "keyed" ? hcl`toset([${identity.key()}])` : undefined,
        count: enabled === true ? undefined : enabled === false ? 0 : hcl`${enabled} ? 1 : 0`,
      },
      lifecycle: orUndefined({
        ...body.lifecycle,
        // The old object serves until whatever refers to it has moved to the new one.
        ...(this.overlaps && { create_before_destroy: true }),
        ...(this.watch && { replace_triggered_by: [this.watch.address] }),
      }),
      companions: identity.type === "fixed" ? this.handOver(description, body.provider) : undefined,
      notes: description.notes,
    };
  }

  /** The blocks that take an existing object from the Fission CLI or from the other applier, without deleting it. */
  private handOver({ name, namespace, adopted, enabled = true }: Description, provider?: string): Body["companions"] {
    const { previousApplier } = this.options.target.options;
    const { applier, resource } = this;
    const isImported = (previousApplier !== undefined && !applier.upserts) || adopted;
    const id = applier.importId({ apiVersion: API_VERSION, kind: this.options.kind, name, namespace });
    const conditions = [isImported, enabled].filter((condition) => condition !== true);
    const for_each = conditions.length > 0 ? hcl`alltrue(${conditions}) ? toset(["0"]) : toset([])` : undefined;
    const to = enabled === true ? resource.address : `${resource.address}[0]`;
    return {
      import: isImported && enabled !== false ? [{ to, id, provider, for_each }] : undefined,
      removed: previousApplier && resource.forgetting(APPLIERS[previousApplier].resourceType),
    };
  }
}
