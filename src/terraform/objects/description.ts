import type { Condition } from "../block";
import type { Expression, Text } from "../expression";
import type { ITerraformDependable } from "../framework";
import type { Handling, KubernetesObject } from "./applier";

export interface Description extends Omit<KubernetesObject["metadata"], "name"> {
  /** The name, or its start for an object that is not `fixed`. */
  readonly name: string;
  readonly spec: (name: Text) => object;
  readonly dependsOn: readonly ITerraformDependable[];
  readonly handling?: Handling;
  /** Annotations for the tools. They make no other object, so they must follow from its name. */
  readonly marks?: Readonly<Record<string, Text>>;
  /** False, or a token, if the object may be left off the cluster. */
  readonly enabled?: unknown;
  /** The object exists already, and Terraform imports it. An expression says so at plan time. */
  readonly adopted?: boolean | Expression;
  /**
   * For an object that the user adopts: the fields of its spec that hold only a default, by dotted path, and what is
   * sent in place of each. With undefined nothing is, and the field keeps its value.
   */
  readonly undeclared?: Readonly<Record<string, unknown>>;
  /** For a Function whose keyspace follows its name. */
  readonly hasDefaultKeyspace?: boolean;
  /** What stops the plan. */
  readonly conditions?: readonly Condition[];
}
