/** An Environment, as Packages and functions know it. */
import type { Spec } from "../../src/fission/kinds";
import type { HealthCheck } from "../../src/terraform/deploy/members";
import type { DynamicFields, Text } from "../../src/terraform/expression";
import type { ITerraformDependable } from "../../src/terraform/framework";
import type { Manifest } from "../../src/terraform/objects/manifest";
import type { FissionObject } from "../object";
import type { Runtime } from "../runtime";
import type { CommonProps } from "./common";
import type { ResourceOptions, SecretKeyReference } from "./resources";

/** @internal The Environment in which a Package is built. Ask at synth. */
export interface Builder {
  readonly name: () => Text;
  readonly readiness: () => readonly ITerraformDependable[];
}

/** The props of an `Environment`. */
export interface EnvironmentProps extends CommonProps, ResourceOptions {
  /** The language runtime, as in `Runtime.PYTHON`. */
  readonly runtime: Runtime;
  /**
   * How many idle pods stand ready for functions on `Executor.pool()`. With 0, only `Executor.deployment()` works.
   * @default 3
   */
  readonly poolSize?: number;
  /**
   * The version of Fission's interface to the runtime. With 1 a function is one file with no entrypoint and no build.
   * Below 3 the pool always has 3 pods. From Fission 1.25 on it cannot change.
   * @default - 3, or 1 for a runtime that has no other
   */
  readonly version?: 1 | 2 | 3;
  /**
   * Variables that every function of this Environment sees.
   * @default {}
   */
  readonly env?: Readonly<Record<string, string>>;
  /**
   * Variables for every function that go through a Secret. Each is a value, which may be a token, or names a Secret
   * that exists.
   * @default {}
   */
  readonly secretEnv?: Readonly<Record<string, string | SecretKeyReference>>;
  /**
   * The largest body, in MiB, that Node's runtime parses for a handler. It answers a larger one with 413.
   * @default 1
   */
  readonly bodyLimitMb?: number;
  /**
   * The name of the Secret that pulls the runtime's and the builder's images.
   * @default - none
   */
  readonly imagePullSecret?: string;
  /**
   * Part of a Kubernetes pod spec, with Kubernetes' own keys, that Fission merges into each runtime pod.
   * @default - Fission's own pod spec
   */
  readonly podSpec?: Readonly<Record<string, unknown>>;
  /**
   * Hand the runtime the zip itself instead of its files.
   * @default - true for the JVM runtimes
   */
  readonly keepArchive?: boolean;
  /**
   * Whether to run a builder. Set it to true when only another app's Packages need one.
   * @default - true if a Package in this app needs a build
   */
  readonly builder?: boolean;
  /**
   * Variables for the builder, such as `PIP_INDEX_URL`. Setting them turns the builder on.
   * @default {}
   */
  readonly builderEnv?: Readonly<Record<string, string>>;
  /**
   * The builder's memory and CPU. Setting them turns the builder on.
   * @default - no requests and no limits
   */
  readonly builderResources?: ResourceOptions;
  /**
   * Part of a Kubernetes pod spec that Fission merges into the builder's pod. Setting it turns the builder on.
   * @default - Fission's own pod spec
   */
  readonly builderPodSpec?: Readonly<Record<string, unknown>>;
  /**
   * How long a pod that is being removed keeps serving the requests that it has.
   * @default 360
   */
  readonly terminationGraceSeconds?: number;
}

/** An Environment of this app, or one from `Environment.fromName`. */
export interface IEnvironment extends FissionObject {
  /** Its runtime, if known. */
  readonly runtime: Runtime | undefined;
  /** @internal Whether the runtime is known to get the archive itself instead of its files. */
  readonly keepsArchive: boolean;
  /** @internal Whether it is known to be of version 1. */
  readonly takesOneFile: boolean;
  /** @internal Undefined for one that is only named, whose settings are unknown. */
  readonly definition: EnvironmentDefinition | undefined;
  /** @internal Turns the builder on, or fails on behalf of `requester`. Returns the Environment that is to build for it. */
  needBuilder(requester: FissionObject): Builder;
}

/** @internal What functions need to know of an Environment that this app declares. */
export interface EnvironmentDefinition {
  readonly props: EnvironmentProps;
  readonly manifest: Manifest;
  /** With its patches. Ask at synth. Fission names the runtime's container as the Environment, so it takes the `name`. */
  spec(name: Text): DynamicFields<Spec<"Environment">>;
  /** How a change of the Environment is tried on `user`: not at all, by loading it, or by calling it too. */
  checkWith(user: FissionObject, check: HealthCheck | false | undefined): void;
}
