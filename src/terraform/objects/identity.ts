/** Which changes make another object, and the names and Terraform settings that bring that about. */
import type { Construct } from "constructs";
import type { Block, Body, Lifecycle } from "../block";
import { saltOf } from "../deploy/references";
import { concat, digest, type Expression, hcl, isDynamic, raw, type Text } from "../expression";
import { isFromEarlierFormat } from "../migrations/revisions";
import type { Target } from "../target";
import { onceInSynth } from "../writing";
import type { Handling } from "./applier";
import { addSteadyRevision, addRevision, addWatch } from "./revision";

/** How many characters a name grows by, for each kind of identity. */
export const KEYED_SUFFIX_LENGTH = 14;
export const REVISION_SUFFIX_LENGTH = 9;

/** When a change makes another object instead of editing this one. */
export type Identity =
  /** Never. With `recreatedOn`, a change of that value deletes the object and creates it under the same name. */
  | { readonly type: "fixed"; readonly recreatedOn?: () => unknown }
  /** Only when `until` changes, and then nothing needs the old object. Its name ends as a replaced object's does. */
  | {
      readonly type: "generated";
      readonly until?: () => unknown;
      /** Counts too. Earlier formats did not watch it, so its first value is no change. */
      readonly alsoUntil?: string;
    }
  /** When `content`, which Terraform must know at plan time, changes. Going back to an object that still exists is free. */
  | { readonly type: "keyed"; readonly content: () => unknown }
  /** When anything in the object or in `also` changes, even a value that is unknown until the apply. */
  | {
      readonly type: "replaced";
      readonly also?: () => unknown;
      /** False if nothing needs the old object while the new one is made. */
      readonly overlaps?: boolean;
    };

/** What a change is measured by. Each is asked at synth. */
export interface Contents {
  /** The object as its props make it. */
  readonly declared: () => unknown[];
  /** What the escape hatches have changed. */
  readonly edits: () => unknown[];
  /** What the object waits for. */
  readonly dependsOn: () => Body["dependsOn"];
}

export class Naming {
  readonly revision?: Block;
  /** The object is replaced when this changes. */
  private readonly trigger?: Block;

  constructor(
    scope: Construct,
    private readonly identity: Identity,
    private readonly target: Target,
    private readonly contents: Contents,
  ) {
    const { declared, edits, dependsOn } = contents;
    if (identity.type === "replaced")
      this.revision = addRevision(scope, () => [...declared(), identity.also?.(), ...edits()]);
    if (identity.type === "generated") {
      const { until, alsoUntil } = identity;
      // It waits as the object does, so that a failed build does not use the change up.
      const watch = until && addWatch(scope, () => [until(), ...edits()], { dependsOn });
      const later = alsoUntil ? [addWatch(scope, () => alsoUntil, { id: "Gathered", dependsOn })] : [];
      this.revision = addSteadyRevision(scope, watch ? [watch, ...later] : []);
      this.trigger = watch && this.revision;
    }
    if (identity.type === "fixed" && identity.recreatedOn) this.trigger = addWatch(scope, identity.recreatedOn);
  }

  get isFixed(): boolean {
    return this.identity.type === "fixed";
  }

  /** A hash of `recreatedOn`, if the synth knows that. */
  get outline(): string | undefined {
    const value = this.identity.type === "fixed" ? this.identity.recreatedOn?.() : undefined;
    return value === undefined || isDynamic(value) ? undefined : (digest(value, 8) as string);
  }

  /** Whether the old object serves until whatever refers to it has moved to the new one. */
  get overlaps(): boolean {
    return this.identity.type === "replaced" ? this.identity.overlaps !== false : this.identity.type === "keyed";
  }

  /** Whether a change can edit the object. */
  get isEdited(): boolean {
    return this.isFixed || this.identity.type === "generated";
  }

  /**
   * Gives another name to an object that an unfinished deploy has made. That may be tainted, and Terraform would then
   * create its replacement and delete it, under one name.
   */
  get salt(): Expression | undefined {
    if (!this.revision || !this.overlaps) return undefined;
    return hcl`(${isFromEarlierFormat(this.revision)} ? "" : ${saltOf(this.target, this.revision.at(".id"))})`;
  }

  /** The key of the resource's one instance. Undefined unless it is `keyed`. */
  get key(): Text | undefined {
    return this.keyOf();
  }

  private readonly keyOf = onceInSynth((): Text | undefined => {
    if (this.identity.type !== "keyed") return undefined;
    const [content, edits] = [this.identity.content(), this.contents.edits()];
    return digest(edits.length > 0 ? [content, edits] : content, 8);
  });

  get forEach(): Expression | undefined {
    const { key } = this;
    return key === undefined ? undefined : hcl`toset([${key}])`;
  }

  get lifecycle(): Lifecycle {
    return {
      ...(this.overlaps && { create_before_destroy: true }),
      ...(this.trigger && { replace_triggered_by: [this.trigger.address] }),
    };
  }

  /** The whole name, as the resource itself spells it. It depends on the applier, as both objects exist during a switch. */
  nameFrom(start: string): Text {
    if (this.isFixed) return start;
    const suffix = (seed: Text, length: number): Expression =>
      hcl`substr(sha1(${concat(this.target.options.applier, seed)}), 0, ${length})`;
    if (this.revision) return concat(start, "-", suffix(concat(this.revision.at(".id"), this.salt ?? ""), 8));
    // An object that timed out is tainted, and its replacement needs a name of its own.
    return concat(start, "-", raw("each.key"), "-", suffix(raw("plantimestamp()"), 4));
  }

  handling(described: Handling = {}): Handling {
    const { type } = this.identity;
    return {
      ...described,
      frozen: type === "keyed" ? ["metadata.name", ...(described.frozen ?? [])] : undefined,
      renamedOnChange: type === "replaced" || undefined,
    };
  }
}
