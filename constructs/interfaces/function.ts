/** A function, as its callers know it. */
import type { Construct } from "constructs";
import type { Language } from "../../src/fission/code/languages";
import type { Spec } from "../../src/fission/kinds";
import type { Block } from "../../src/terraform/block";
import type { PlainPackage } from "../../src/terraform/deploy/members";
import type { DynamicFields, Text } from "../../src/terraform/expression";
import type { ITerraformDependable } from "../../src/terraform/framework";
import type { CodeKeys } from "../../src/terraform/jobs/run";
import type { Handling } from "../../src/terraform/objects/applier";
import type { Strategy } from "../executor";
import type { FissionObject, OwnedObject } from "../object";
import type { EnvironmentDefinition } from "./environment";

/** What a trigger, or another function's `calls`, can call. Every `IFunction` is one. */
export interface ICallable extends FissionObject {
  /** See `IFunction`. */
  addRoute(path: string): OwnedObject;
  /** @internal Undefined for a function that is only named. */
  readonly workload?: Workload;
  /** @internal How many background calls in a row one of its results can start. */
  readonly chainLength?: number;
  /** @internal Undefined unless it has been declared with one. */
  readonly timeoutSeconds?: number;
}

/** A `Topic`. */
export interface ITopic extends Construct {
  /** The topic's name. */
  readonly name: string;
  /** The namespace whose functions can publish and subscribe. */
  readonly namespace: string;
  /** @internal */
  readonly kind: "Topic";
}

export type WorkloadSpec = Pick<
  Spec<"Function">,
  "environment" | "package" | "secrets" | "configmaps" | "resources" | "podspec"
>;

/** @internal */
export interface Workload {
  readonly strategy: Strategy;
  readonly language: Language;
  /** A web application gets every method, whatever its runtime would route. */
  readonly isApplication?: boolean;
  readonly code: CodeKeys;
  /** The Environment that it shares with other functions, if this app declares it. */
  readonly sharedEnvironment?: EnvironmentDefinition;
  /** Called at synth. */
  readonly plainPackage?: () => PlainPackage | undefined;
  readonly handling?: Handling;
  /** Called at synth, with the Function's name. */
  spec(name: Text): DynamicFields<WorkloadSpec>;
  /** What a function that takes traffic has in place of parts of `spec`. */
  servingSpec?(name: Text): Partial<DynamicFields<WorkloadSpec>>;
  dependsOn(): readonly ITerraformDependable[];
  /** Those of them that are functions which it only calls. */
  readonly callees: () => readonly Block[];
}
