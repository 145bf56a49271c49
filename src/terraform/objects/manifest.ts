/** One Fission object as Terraform resources, under whichever applier the scope has. */
import type { Construct } from "constructs";
import type { DescribedObject } from "../../contracts/stack-description";
import type { Adoption, Claim } from "../../contracts/step-inputs";
import { BUILT_IN_TOPICS } from "../../fission/events/queues";
import { API_VERSION, type Kind, type Spec } from "../../fission/kinds";
import {
  CHECKED_ANNOTATION,
  OUTLINE_ANNOTATION,
  RELEASE_KEY_ANNOTATION,
  STACK_ANNOTATION,
  STATE_ANNOTATION,
} from "../../fission/labels";
import { Block, type Body } from "../block";
import { membersOf } from "../deploy/assembly";
import { checkedDigestOf, type Member, type Verification, type Verified } from "../deploy/members";
import { deployStampOf, stateIdOf } from "../deploy/references";
import { contentOf, known, StackDescriber, withoutTokens } from "../describer";
import { digest, hcl, isDynamic, isToken, raw, type Text } from "../expression";
import type { ITerraformDependable } from "../framework";
import { MOVED_FROM_PATH } from "../migrations/addresses";
import { isFromEarlierFormat } from "../migrations/revisions";
import { overridden, type Patch, patched, updateAt, valueAt } from "../patches";
import type { Target } from "../target";
import { onceInSynth } from "../writing";
import type { Applier, KubernetesObject, Seed } from "./applier";
import { APPLIERS } from "./appliers";
import type { Description } from "./description";
import { addSwitch, handOver } from "./hand-over";
import { type Identity, Naming } from "./identity";
import { Ownership } from "./ownership";
import { unlessRolledBack } from "./rolled-back";

export interface ManifestOptions {
  readonly target: Target;
  readonly kind: Kind;
  readonly identity?: Identity;
  /** Ends the resource's address, which is then none that an earlier format of the state has. */
  readonly id?: string;
  /** Called at synth. */
  readonly describe: () => Description;
  /** For an object whose writes reach callers at once. Called at synth. */
  readonly verification?: () => Verification;
}

/** The argument through which `addOverride` reaches the object, under either applier. */
const OVERRIDES = "manifest";

function orUndefined<T extends object>(map: T | undefined): T | undefined {
  return map && Object.keys(map).length > 0 ? map : undefined;
}

function dataOf({ kind, spec }: KubernetesObject, hasDefaultKeyspace?: boolean): Member["data"] {
  const { state, messageQueueType, topic } = spec as Partial<Spec<"Function"> & Spec<"MessageQueueTrigger">>;
  if (kind === "Function" && state) return { keyspace: known(state.keyspace), hasDefaultKeyspace };
  return messageQueueType === BUILT_IN_TOPICS ? { topic: known(topic) } : undefined;
}

function countOf({ enabled = true }: Description): unknown {
  if (enabled === true) return undefined;
  return enabled === false ? 0 : hcl`${enabled} ? 1 : 0`;
}

export class Manifest {
  readonly resource: Block;
  readonly naming: Naming;
  /** The user's, in the order in which they apply. */
  readonly patches: Patch[] = [];
  private readonly applier: Applier;
  private readonly prerequisites: Block[] = [];
  private readonly describe = onceInSynth(() => this.options.describe());
  /** With every default. */
  private readonly whole = onceInSynth(() => this.objectOf(this.describe()));
  /** As it is sent: for an adopted object, without the defaults that it may have other values for. */
  private readonly declared = onceInSynth(() => {
    const description = this.describe();
    return description.undeclared ? this.objectOf(description, description.undeclared) : this.whole();
  });
  private readonly verified = onceInSynth(() => this.verifiedAs(this.whole()));

  /** Its resources are children of `scope`, and their ids are part of users' Terraform addresses. */
  constructor(
    private readonly scope: Construct,
    private readonly options: ManifestOptions,
  ) {
    const { target, kind, id, identity = { type: "fixed" } } = options;
    const contents = {
      declared: () => this.declaredContent(),
      edits: () => this.edits(),
      dependsOn: () => this.describe().dependsOn,
    };
    this.applier = APPLIERS[target.options.applier];
    this.naming = new Naming(scope, identity, target, contents);
    this.applier.prepare(target);
    const { resourceType } = this.applier;
    this.resource = new Block(scope, id ?? "Resource", resourceType, () => this.body(), id ? {} : MOVED_FROM_PATH);
    const ownership = Ownership.of(target);
    this.waitFor(ownership.step);
    if (this.naming.isFixed) {
      ownership.takeovers.push(() => this.takeover());
      ownership.adoptions.push(() => this.adoption());
    }
    membersOf(target).objects.push(() => this.member());
    this.prerequisites.push(...addSwitch(scope, { target, kind, resource: this.resource }, this.naming));
    StackDescriber.of(target.stack).add("objects", () => this.summary());
  }

  /** The object's name on the cluster. */
  get name(): Text {
    const { key } = this.naming;
    if (key === undefined) return this.naming.nameFrom(this.describe().name);
    return hcl`${this.resource.at("")}[${key}]${raw(this.applier.namePath)}`;
  }

  /** The object with the user's patches and overrides, and with every default. Ask at synth. */
  get object(): KubernetesObject {
    return this.whole();
  }

  /** All that the object waits for, but the steps that guard it. Ask at synth. */
  get dependencies(): readonly ITerraformDependable[] {
    const added = this.resource.dependsOn ?? [];
    return [...this.describe().dependsOn, ...added.map((fqn) => ({ fqn }))];
  }

  waitFor(prerequisite: Block): void {
    this.prerequisites.push(prerequisite);
  }

  /** Lets the description's `handling.seeded` work on every applier. `describe` gives undefined if it no longer has any. */
  seed(describe: () => (Pick<Seed, "values"> & { readonly spec: object }) | undefined): void {
    const { target, kind } = this.options;
    const seed = this.applier.seed?.(this.scope, target, () => {
      const { name, namespace, dependsOn, enabled = true } = this.describe();
      const seeded = describe();
      const { spec = {}, values = {} } = seeded ?? {};
      const object = { apiVersion: API_VERSION, kind, metadata: { name, namespace }, spec };
      return {
        object,
        values,
        enabled: seeded ? enabled : false,
        dependsOn: [...dependsOn, Ownership.of(target).step],
      };
    });
    if (seed) this.waitFor(seed);
  }

  private declaredContent(): unknown[] {
    const { name, namespace, labels, annotations, spec } = this.describe();
    return [name, namespace, labels, annotations, spec(name)];
  }

  private edits(): unknown[] {
    // `kubernetes_manifest` edits any object in place for an override, and users' states have its name without them.
    const overrides = this.applier !== APPLIERS.kubernetes && this.resource.overridesOf(OVERRIDES);
    // A removal is in a digest as a null.
    const patches = this.patches.map(({ path, value }) => [path, value ?? null]);
    return overrides ? [...patches, overrides] : patches;
  }

  private takeover(): Claim | undefined {
    const { name, namespace, adopted, enabled } = this.describe();
    // A token may come from something that waits for the claims step. Stacks may share a tenant, which has no namespace.
    if (adopted || !this.resource.isDeclared || enabled === false || !namespace || isDynamic([name, namespace]))
      return undefined;
    return { kind: this.options.kind, name, namespace, path: this.scope.node.path };
  }

  private adoption(): Adoption | undefined {
    const { name, namespace = "", undeclared } = this.describe();
    if (!undeclared || !this.resource.isDeclared || isDynamic([name, namespace])) return undefined;
    const { spec } = this.declared();
    const declared = (this.whole().spec as Partial<Spec<"Function">>).InvokeStrategy?.ExecutionStrategy;
    const { ExecutorType, MinScale, MaxScale, TargetCPUPercent } = declared ?? {};
    return {
      kind: this.options.kind,
      name,
      namespace,
      kept: Object.keys(undeclared).filter((path) => valueAt(spec, path) === undefined),
      lists: Object.keys(spec).filter((key) => Array.isArray(valueAt(spec, key))),
      scale: ExecutorType && ExecutorType !== "poolmgr" ? known({ MinScale, MaxScale, TargetCPUPercent }) : undefined,
    };
  }

  private member(): Member {
    const { target, kind } = this.options;
    const { resource, naming } = this;
    const { name: start, namespace, enabled = true, adopted, handling = {}, hasDefaultKeyspace } = this.describe();
    return {
      ...{ target, kind, resource, naming, start, namespace, enabled },
      path: this.scope.node.path,
      name: this.name,
      mayBeAdopted: Boolean(adopted),
      computed: [...(handling.computed ?? []), ...(handling.seeded ?? [])],
      verification: this.verified(),
      data: dataOf(this.whole(), hasDefaultKeyspace),
    };
  }

  /** For a Function. Ask at synth. */
  get releaseKey(): Text | undefined {
    return this.verifiedFunction()?.releaseKey;
  }

  private verifiedAs(object: KubernetesObject): Verified | undefined {
    const verification = this.options.verification?.();
    if (!verification) return undefined;
    // The user may have aimed the Function at another Package.
    const isAsDeclared = this.patches.every(({ path }) => !"spec.package.packageref.name".startsWith(path.join(".")));
    const isOverridden = valueAt(this.resource.overridesOf(OVERRIDES), "spec.package") !== undefined;
    const { release } = verification;
    const { name, namespace } = object.metadata;
    return {
      ...verification,
      object,
      releaseKey: release && digest([name, namespace, release.declaration, withoutTokens(this.edits())], 16),
      plainPackage: isAsDeclared && !isOverridden ? verification.plainPackage : undefined,
    };
  }

  /** Undefined for any other kind. */
  private verifiedFunction(): Verified | undefined {
    const verified = this.options.kind === "Function" ? this.verified() : undefined;
    return verified && { ...verified, object: this.declared() };
  }

  /** `object` with what the tools and the steps of later deploys go by. */
  private marked(object: KubernetesObject, description: Description, verified?: Verified): KubernetesObject {
    const { target } = this.options;
    const { metadata } = object;
    // Stacks may share a tenant, which has no namespace.
    if (!metadata.namespace) return object;
    const marks = {
      ...description.marks,
      [STATE_ANNOTATION]: stateIdOf(target),
      [CHECKED_ANNOTATION]: verified && checkedDigestOf(verified),
      [RELEASE_KEY_ANNOTATION]: verified?.releaseKey,
      [OUTLINE_ANNOTATION]: this.naming.outline,
    };
    const annotations = isToken(metadata.annotations)
      ? hcl`merge(${metadata.annotations}, ${marks})`
      : { ...metadata.annotations, ...marks };
    const { revision, isEdited } = this.naming;
    // For any edit, kubectl_manifest would replace a replaced object of an earlier format under the name that it has.
    const mayBeOlder = this.applier.upserts && revision && !isEdited;
    const next = mayBeOlder
      ? hcl`[${metadata}, ${{ ...metadata, annotations }}][${isFromEarlierFormat(revision)} ? 0 : 1]`
      : { ...metadata, annotations };
    return { ...object, metadata: next as KubernetesObject["metadata"] };
  }

  private summary(): DescribedObject | undefined {
    if (!this.resource.isDeclared) return undefined;
    const { name, namespace, enabled = true } = this.describe();
    // A Package's is mostly its archive.
    const object = this.options.kind === "Package" ? undefined : this.declared();
    return {
      construct: this.scope.node.path,
      kind: this.options.kind,
      name: known(name),
      hasSuffix: !this.naming.isFixed,
      namespace: known(namespace),
      enabled: known(enabled as boolean),
      address: this.resource.address,
      content: object && contentOf(object),
      releaseKey: known(this.releaseKey) as string | undefined,
    };
  }

  private objectOf(description: Description, undeclared: Description["undeclared"] = {}): KubernetesObject {
    const { target, kind } = this.options;
    const { namespace, labels } = description;
    const name = this.naming.nameFrom(description.name);
    // Only an object with a fixed name can be mistaken for another stack's.
    const owner = this.naming.isFixed && namespace && { [STACK_ANNOTATION]: target.stack.node.id };
    const annotations = orUndefined({ ...description.annotations, ...owner });
    const metadata = { name, namespace, labels: orUndefined(labels), annotations };
    const spec = Object.entries(undeclared).reduce(
      (rest, [path, value]) => updateAt(rest, path, () => value),
      description.spec(name),
    );
    const object = patched({ apiVersion: API_VERSION, kind, metadata, spec }, this.patches);
    const overrides = this.resource.overridesOf(OVERRIDES);
    return overrides ? overridden(object, overrides) : object;
  }

  private body(): Body {
    const { naming, resource } = this;
    const { target, kind } = this.options;
    const [description, declared, verified] = [this.describe(), this.declared(), this.verifiedFunction()];
    const { conditions } = description;
    const kept = verified?.releaseKey ? unlessRolledBack(target, declared, verified.releaseKey) : declared;
    const object = this.marked(kept, description, verified);
    const resentOn = naming.isEdited ? deployStampOf(target) : undefined;
    const body = this.applier.body(target, object, { ...naming.handling(description.handling), resentOn });
    return {
      provider: body.provider,
      dependsOn: [...description.dependsOn, ...this.prerequisites],
      arguments: { ...body.arguments, for_each: naming.forEach, count: countOf(description) },
      absorbs: resource.overridesOf(OVERRIDES) && OVERRIDES,
      lifecycle: orUndefined({
        ...body.lifecycle,
        ...naming.lifecycle,
        ...(conditions && { precondition: conditions }),
      }),
      companions: naming.isFixed ? handOver({ target, kind, resource }, description, body.provider) : undefined,
    };
  }
}
