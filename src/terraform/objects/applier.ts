/** The seam between what the library wants on the cluster and the Terraform resource that puts it there. */
import type { Construct } from "constructs";
import type { Kind } from "../../fission/kinds";
import type { Block, Body } from "../block";
import type { Expression, Text } from "../expression";
import type { ITerraformDependable } from "../framework";
import type { Target } from "../target";

export interface KubernetesObject {
  readonly apiVersion: string;
  readonly kind: Kind;
  readonly metadata: {
    readonly name: Text;
    readonly namespace?: string;
    readonly labels?: Readonly<Record<string, Text>>;
    readonly annotations?: Readonly<Record<string, Text>>;
  };
  readonly spec: object;
}

/** How an object is kept, beyond its content. Paths are dotted and start at the object's root. */
export interface Handling {
  /** Fields that Fission rewrites. A difference there is no drift. */
  readonly computed?: readonly string[];
  /** Fields that are set when their declared value changes, and otherwise left to a controller. */
  readonly seeded?: readonly string[];
  /** Fields that the plan does not print. */
  readonly hidden?: readonly string[];
  /** Fields whose first value stays. */
  readonly frozen?: readonly string[];
  /** The object is never edited: any change gives it another name. */
  readonly renamedOnChange?: boolean;
  /** The object is sent again when this changes, by an applier that takes a failed write for done. */
  readonly resentOn?: Text;
  readonly wait?: { readonly field: string; readonly pattern: string; readonly timeoutSeconds: number };
}

export interface Seed {
  /** The least object that the API server admits and that holds the seeded fields. */
  readonly object: KubernetesObject;
  /** The seeded fields' declared values. */
  readonly values: unknown;
  /** Whether the object is on the cluster at all. */
  readonly enabled: unknown;
  readonly dependsOn: readonly ITerraformDependable[];
}

export interface Applier {
  readonly resourceType: string;
  /** The path from a resource to the name of its object. */
  readonly namePath: string;
  /** The object that a resource was last given. */
  sent(resource: Expression): Expression;
  /** Whether creating an object that exists takes it over. */
  readonly upserts: boolean;
  /** Declares what the applier needs in the stack, once. */
  prepare(target: Target): void;
  /** A resource that sends an object's `seeded` fields, for an applier that cannot do so in `body`. */
  seed?(scope: Construct, target: Target, describe: () => Seed): Block;
  body(target: Target, object: KubernetesObject, handling: Handling): Body;
  importId(object: { apiVersion: string; kind: Kind; name: Text; namespace?: string }): Text;
}
