import type { Construct } from "constructs";
import { DEFAULTS } from "../src/fission/defaults";
import type { Spec } from "../src/fission/kinds";
import { STATE_ANNOTATION } from "../src/fission/labels";
import { ENVIRONMENT_NAME_LIMIT } from "../src/fission/limits";
import { podSpecMistake } from "../src/fission/mistakes";
import { bannedPodSettings } from "../src/fission/pod-safety";
import type { EnvVar, PodSpec } from "../src/fission/pod-spec";
import { fissionFrom } from "../src/fission/releases";
import type { HealthCheck, Verification } from "../src/terraform/deploy/members";
import { digest, type Dynamic, type DynamicFields, isDynamic, type Text } from "../src/terraform/expression";
import type { TerraformResource } from "../src/terraform/framework";
import type { Description, Manifest } from "../src/terraform/objects/manifest";
import { type Patch, patched } from "../src/terraform/patches";
import { envVars, resources } from "../src/terraform/variables";
import { check, strict } from "./checks/check";
import { commonShape, existingShape, toAttributes } from "./checks/common-props";
import { fail } from "./checks/errors";
import * as is from "./checks/schemas";
import { warn } from "./checks/warnings";
import type { ResourceOptions, SecretKeyReference } from "./function-options";
import { adoptedParts } from "./identity/adopted-environment";
import { forgetFormerOwner } from "./identity/former-owner";
import { type CommonProps, type ExistingAttributes, FissionObject, OwnedObject } from "./object";
import { type CustomRuntimeOptions, Runtime } from "./runtime";
import { releaseOf, settingsOf } from "./scopes/settings";
import { bodyLimitMb, withBodyLimit } from "./workloads/body-limit";
import { addBuilderCopy, type Builder, builderIn } from "./workloads/builder";
import { checkRequests, resourcesShape } from "./workloads/resources";
import { addSecretVariables, checkApart, secretVariablesSchema } from "./workloads/secret-variables";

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

/** Where to find an Environment that this stack does not own. */
export interface EnvironmentAttributes extends ExistingAttributes {
  /**
   * Its runtime, so that entrypoints and builds follow that runtime's rules.
   * @default - the rules that a `main.py`, `main.js` or `main.go` in the code suggests
   */
  readonly runtime?: Runtime;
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

const runtime = is.must("a Runtime, as in Runtime.PYTHON", (value) => value instanceof Runtime);
const runtimeOptions = strict<CustomRuntimeOptions>({
  image: is.word,
  builderImage: is.word.optional(),
  basedOn: runtime.optional(),
});
const existingSchema = strict<EnvironmentAttributes>({ ...existingShape, runtime: runtime.optional() });
const serviceName = is.textThat('a name that starts with a letter and is not "fetcher"', (name) =>
  /^(?!fetcher$)[a-z]/.test(name),
);
const schema = strict<EnvironmentProps>({
  ...commonShape(),
  name: is.dnsLabel(ENVIRONMENT_NAME_LIMIT).pipe(serviceName).optional(),
  runtime,
  poolSize: is.integer(0).optional(),
  version: is.literal(is.integer(1, 3)).optional(),
  ...resourcesShape,
  env: is.variables.optional(),
  secretEnv: secretVariablesSchema.optional(),
  bodyLimitMb: bodyLimitMb.optional(),
  imagePullSecret: is.hostName.optional(),
  podSpec: is.jsonObject.optional(),
  keepArchive: is.flag.optional(),
  builder: is.flag.optional(),
  builderEnv: is.variables.optional(),
  builderResources: strict<ResourceOptions>(resourcesShape).optional(),
  builderPodSpec: is.jsonObject.optional(),
  terminationGraceSeconds: is.integer(0).optional(),
});

class ExistingEnvironment extends FissionObject implements IEnvironment {
  readonly runtime: Runtime | undefined;
  readonly keepsArchive = false;
  readonly takesOneFile: boolean;
  readonly definition = undefined;

  constructor(scope: Construct, id: string, attributes: EnvironmentAttributes) {
    super(scope, id, { kind: "Environment", schema: existingSchema }, attributes);
    this.runtime = attributes.runtime;
    this.takesOneFile = this.runtime?.conventions?.takesOneFile ?? false;
    forgetFormerOwner(this);
  }

  /** Whoever deploys it decides. */
  needBuilder(): Builder {
    return builderIn(this);
  }
}

/** A language runtime on the cluster, with its pool of warm pods and its builder. Functions share it. */
export class Environment extends OwnedObject implements IEnvironment {
  /** Refers to an Environment that something else deploys. */
  static fromName(scope: Construct, id: string, name: string | EnvironmentAttributes): IEnvironment {
    return new ExistingEnvironment(scope, id, toAttributes(name));
  }

  /** The language runtime. */
  readonly runtime: Runtime;
  readonly resource: TerraformResource;
  /** @internal */
  readonly definition: EnvironmentDefinition;
  private readonly props: EnvironmentProps;
  private readonly variables: Dynamic<EnvVar>[];
  private hasBuilder = false;
  private builder?: Builder;
  private adoption?: Pick<Description, "undeclared" | "conditions">;
  private readonly checks = new Map<FissionObject, HealthCheck | false>();

  constructor(scope: Construct, id: string, props: EnvironmentProps) {
    super(scope, id, { kind: "Environment", schema, nameLimit: ENVIRONMENT_NAME_LIMIT }, props);
    check(this, runtimeOptions, props.runtime.options, "runtime");
    this.props = props;
    this.runtime = props.runtime;
    this.checkSettings();
    const mistake = props.podSpec && podSpecMistake(props.podSpec, this.name);
    if (mistake) warn(this, undefined, "foreign-syntax", mistake);
    if (props.builder || props.builderEnv || props.builderResources || props.builderPodSpec) this.needBuilder(this);
    const env = withBodyLimit(this, props, this.runtime.conventions?.language);
    checkApart(this, { env, secretEnv: props.secretEnv });
    const secrets = addSecretVariables(this, props.secretEnv ?? {});
    this.variables = [...envVars(env), ...secrets.own, ...secrets.existing];
    const describe = (): Description => ({
      ...this.describe(secrets.dependencies),
      ...this.adoption,
      spec: (name) => this.spec(name),
    });
    const { fissionNamespace, verify } = settingsOf(this);
    const verification = (): Verification => ({ fissionNamespace, verify, functions: this.knownChecks() });
    const manifest = this.addManifest({ describe, verification });
    const specPatches = (): Patch[] => manifest.patches.filter(({ path }) => path[0] === "spec");
    this.definition = {
      props,
      manifest,
      spec: (name) => patched({ spec: this.spec(name) }, specPatches()).spec,
      checkWith: (user, check) => void (check !== undefined && this.checks.set(user, check)),
    };
    this.resource = manifest.resource;
  }

  /** Takes over the Environment `"namespace/name"`, which exists already, through a Terraform import. */
  adopt(id: string): this {
    this.takeOver(id);
    if (this.isAdopted) this.adoption = adoptedParts(this, this.props);
    return this;
  }

  /** @internal */
  get keepsArchive(): boolean {
    return this.props.keepArchive ?? this.runtime.conventions?.keepsArchive ?? false;
  }

  /** @internal */
  get takesOneFile(): boolean {
    return this.version === 1;
  }

  /** @internal */
  needBuilder(requester: FissionObject): Builder {
    const fix = "or deploy code that is ready to run, with build: false.";
    if (this.props.version === 1)
      fail(requester, `it needs a builder, and ${this.node.path} has version 1, which has none. Raise that, ${fix}`);
    if (this.props.builder === false)
      fail(requester, `it needs a builder, and ${this.node.path} has builder: false. Remove that, ${fix}`);
    if (!this.runtime.builderImage) {
      fail(
        requester,
        `it needs a builder, and ${this.runtime.image} has none. Choose a runtime with a builderImage, ${fix}`,
      );
    }
    this.hasBuilder = true;
    // Another stack deploys after this one has moved, and the builder of an adopted one has settings of its own.
    if (requester === this || requester.target.stack !== this.target.stack || this.isAdopted) return builderIn(this);
    return (this.builder ??= addBuilderCopy(this, () => this.describe()));
  }

  private get version(): number {
    return this.props.version ?? (this.runtime.conventions?.takesOneFile ? 1 : 3);
  }

  private checkSettings(): void {
    const { props, version } = this;
    for (const prop of ["podSpec", "builderPodSpec"] as const) {
      const banned = bannedPodSettings(props[prop] ?? {});
      if (banned.length > 0 && releaseOf(this).has("podRestrictions"))
        fail(
          this,
          `${prop} asks for ${banned.join(", ")}, which ${fissionFrom("podRestrictions")} refuse. Remove that.`,
        );
    }
    if (version > 1 && this.runtime.conventions?.takesOneFile)
      fail(this, "this runtime speaks only version 1. Remove version.");
    if (version < 3 && props.poolSize !== undefined) {
      const subject = props.version ? `version ${version}` : "this runtime";
      fail(this, `Fission keeps a pool of 3 for ${subject}, whatever poolSize says. Remove poolSize.`);
    }
    checkRequests(this, props);
    checkRequests(this, props.builderResources);
  }

  private spec(name: Text): DynamicFields<Spec<"Environment">> {
    const { props, runtime, variables: env } = this;
    // Fission loses track of the builder after any write that leaves the spec as it was.
    const CDKTF_FISSION_METADATA = digest(
      [props.labels, props.annotations, this.target.stack.node.id, STATE_ANNOTATION],
      8,
    );
    const builderEnv = envVars({ ...runtime.conventions?.builderEnv, ...props.builderEnv, CDKTF_FISSION_METADATA });
    const builder = {
      image: runtime.builderImage,
      // Fission's own default is `/build`, which no official builder has.
      command: "build",
      container: { name: "builder", env: builderEnv, resources: resources(props.builderResources) },
      podspec: props.builderPodSpec && this.podSpec("builder", props.builderPodSpec, "builder"),
    };
    return {
      version: this.version,
      runtime: {
        image: runtime.image,
        container: env.length > 0 ? { name, env } : undefined,
        podspec: props.podSpec && this.podSpec(name, props.podSpec, this.name),
      },
      builder: this.hasBuilder ? builder : undefined,
      poolsize: props.poolSize ?? DEFAULTS.poolSize,
      resources: resources(props),
      terminationGracePeriod: props.terminationGraceSeconds ?? DEFAULTS.terminationGraceSeconds,
      imagepullsecret: props.imagePullSecret,
      keeparchive: this.keepsArchive,
    };
  }

  /** Without tokens, which may come from something that waits for this Environment. */
  private knownChecks(): Record<string, HealthCheck | false> {
    const checks = [...this.checks].map(([user, check]) => [user.name, check] as const);
    return Object.fromEntries(checks.filter((entry) => !isDynamic(entry)));
  }

  /** Fission wants the pod's main container listed. It is the one with no name, or with `declaredName`. */
  private podSpec(name: Text, podSpec: Partial<PodSpec>, declaredName: string): Dynamic<PodSpec> {
    const containers = podSpec.containers ?? [];
    const own = containers.find((container) => container.name === undefined || container.name === declaredName);
    return { ...podSpec, containers: [{ ...own, name }, ...containers.filter((container) => container !== own)] };
  }
}
