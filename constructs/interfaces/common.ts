/** What every construct has or takes. */
import type { Construct } from "constructs";
import type { Kind } from "../../src/fission/kinds";
import type { IResolvable, ITerraformDependable } from "../../src/terraform/framework";
import type { Target } from "../../src/terraform/target";

/** A `Tenant`, as the props that take one for a namespace know it. */
export interface ITenant extends Construct {
  /** Tells it from other constructs. */
  readonly isTenant: true;
  /** The namespace's name. */
  readonly name: string;
  /** @internal */
  readonly target: Target;
}

/** @internal A `FissionObject`, as the code beneath that class knows it. */
export interface ClusterObject extends Construct {
  readonly kind: Kind;
  readonly name: string;
  readonly namespace: string;
  readonly target: Target;
}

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
  readonly namespace?: string | ITenant;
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
  readonly namespace?: string | ITenant;
}

/** The props that every trigger takes. */
export interface TriggerProps extends CommonProps {
  /**
   * With false the trigger is taken off the cluster, and its function stays. May be a token known at plan time.
   * @default true
   */
  readonly enabled?: boolean | IResolvable;
}
