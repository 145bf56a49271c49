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
import type { Description } from "../src/terraform/objects/description";
import { type Patch, patched } from "../src/terraform/patches";
import { envVars, resources } from "../src/terraform/variables";
import { check, strict } from "./checks/check";
import { commonShape, existingShape, toAttributes } from "./checks/common-props";
import { fail } from "./checks/errors";
import * as is from "./checks/schemas";
import { warn } from "./checks/warnings";
import { adoptedParts } from "./identity/adopted-environment";
import { forgetFormerOwner } from "./identity/former-owner";
import type { ExistingAttributes } from "./interfaces/common";
import type { Builder, EnvironmentDefinition, EnvironmentProps, IEnvironment } from "./interfaces/environment";
import type { ResourceOptions } from "./interfaces/resources";
import { FissionObject, OwnedObject } from "./object";
import { type CustomRuntimeOptions, Runtime } from "./runtime";
import { releaseOf, settingsOf } from "./scopes/settings";
import { bodyLimitMb, withBodyLimit } from "./workloads/body-limit";
import { addBuilderCopy, builderIn } from "./workloads/builder";
import { checkRequests, resourcesShape } from "./workloads/resources";
import { addSecretVariables, checkApart, secretVariablesSchema } from "./workloads/secret-variables";

/** Where to find an Environment that this stack does not own. */
export interface EnvironmentAttributes extends ExistingAttributes {
  /**
   * Its runtime, so that entrypoints and builds follow that runtime's rules.
   * @default - the rules that a `main.py`, `main.js` or `main.go` in the code suggests
   */
  readonly runtime?: Runtime;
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
