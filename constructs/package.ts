import { Construct } from "constructs";
import { findCredentials } from "../src/archive/credentials";
import { LABELS } from "../src/fission/labels";
import { NAME_LIMIT } from "../src/fission/limits";
import { shadowedModules } from "../src/fission/python-modules";
import type { ArchiveSpec } from "../src/fission/specs";
import { digest, type Dynamic, hcl, isToken, publicToken, type Text } from "../src/terraform/expression";
import type { ITerraformDependable, TerraformResource } from "../src/terraform/framework";
import { type Description, KEYED_SUFFIX_LENGTH, Manifest } from "../src/terraform/manifest";
import { Rollout } from "../src/terraform/rollout";
import { Upload } from "../src/terraform/upload";
import type { Code, CodeOrigin } from "./code";
import type { WarningId } from "./configure";
import { Environment, type IEnvironment } from "./environment";
import { type CommonProps, type ExistingAttributes, FissionObject, OwnedObject } from "./object";
import { Runtime } from "./runtime";
import { check, type Shape, strict } from "./support/check";
import { code, ORIGIN_SCHEMAS } from "./support/code-schemas";
import { commonShape, existingShape, reference } from "./support/common-props";
import { fail, onBehalfOf } from "./support/errors";
import { LocalCode } from "./support/local-code";
import * as is from "./support/schemas";
import { requireFeature, settingsOf } from "./support/settings";
import { warn, warningIds } from "./support/warnings";

/** How code is built, for a `Package` or for the one that a `Function` makes from its `code`. */
export interface BuildOptions {
  /**
   * Whether the code goes through the Environment's builder.
   * @default - true with a `buildCommand`, a `requirements.txt`, dependencies in `package.json`, or a compiled language
   */
  readonly build?: boolean;
  /**
   * The program that builds, with its arguments. It runs with no shell, reads `$SRC_PKG` and must create `$DEPLOY_PKG`.
   * @default - the builder's own
   */
  readonly buildCommand?: string;
  /**
   * Raise it to build and roll out unchanged code again.
   * @default 0
   */
  readonly buildId?: number;
  /**
   * How long the deploy waits for Fission to build or accept the code.
   * @default 600
   */
  readonly buildTimeoutSeconds?: number;
  /**
   * Warnings about this code that are not given.
   * @default []
   */
  readonly silenceWarnings?: readonly WarningId[];
}

/** The props of a `Package`. */
export interface PackageProps extends CommonProps, BuildOptions {
  /** The Environment that builds and runs the code. */
  readonly environment: IEnvironment;
  /** Where the code comes from. */
  readonly code: Code;
}

/** Where to find a Package that this stack does not own. */
export interface PackageAttributes extends ExistingAttributes {
  /** The Environment that it was made for. */
  readonly environment: IEnvironment;
}

/** A Package of this stack, or one from `Package.fromName`. */
export interface IPackage extends FissionObject {
  /** The Environment that builds and runs the code. */
  readonly environment: IEnvironment;
}

/** @internal */
export const PACKAGE_NAME_LIMIT = NAME_LIMIT - KEYED_SUFFIX_LENGTH;

const command = is.textThat("a program and its arguments, with no shell syntax. Put the steps in a script", (value) =>
  /^[^;|&$()<>`\r\n]+$/.test(value),
);

/** @internal */
export const buildShape: Shape<BuildOptions> = {
  build: is.flag.optional(),
  buildCommand: command.optional(),
  buildId: is.integer(0).optional(),
  buildTimeoutSeconds: is.integer(1).optional(),
  silenceWarnings: warningIds.optional(),
};
const environment = reference("Environment");
const schema = strict<PackageProps>({ ...commonShape(PACKAGE_NAME_LIMIT), ...buildShape, environment, code });
const existingSchema = strict<PackageAttributes>({ ...existingShape, environment });

class ExistingPackage extends FissionObject implements IPackage {
  readonly environment: IEnvironment;

  constructor(scope: Construct, id: string, attributes: PackageAttributes) {
    super(scope, id, { kind: "Package", schema: existingSchema }, attributes);
    this.environment = attributes.environment;
  }
}

function ownBuilderImage(runtime: Runtime | undefined): string | undefined {
  const pinned = (Object.values(Runtime) as Runtime[]).map(({ builderImage }) => builderImage);
  return pinned.includes(runtime?.builderImage) ? undefined : runtime?.builderImage;
}

function remoteArchive(origin: Extract<CodeOrigin, { kind: "url" | "oci" }>): Dynamic<ArchiveSpec> {
  if (origin.kind === "oci") {
    const { subPath, imagePullSecrets } = origin.options;
    const secrets = imagePullSecrets?.length ? imagePullSecrets.map((name) => ({ name })) : undefined;
    return { type: "oci", oci: { image: origin.image, subPath, imagePullSecrets: secrets } };
  }
  const { sha256 } = origin.options;
  const sum = isToken(sha256) ? hcl`lower(${sha256})` : sha256?.toLowerCase();
  return { type: "url", url: origin.url, checksum: sum ? { type: "sha256", sum } : undefined };
}

/** Code on the cluster, which several functions can share. New code makes a new Package, and the old one serves until then. */
export class Package extends OwnedObject implements IPackage {
  /** Refers to a Package that something else deploys. */
  static fromName(scope: Construct, id: string, attributes: PackageAttributes): IPackage {
    return new ExistingPackage(scope, id, attributes);
  }

  readonly environment: IEnvironment;
  /** A SHA-256 of the code's names, modes and bytes, and of what its build depends on. */
  readonly contentHash: string;
  readonly resource: TerraformResource;
  /** @internal As `contentHash`, but of the user's own inputs only: not of the library's bundler or pinned builder. */
  readonly sourceHash: Text;
  /** @internal Undefined for code at a URL or in an image. */
  readonly localCode: LocalCode | undefined;
  /** @internal The build may add the entrypoint's file. */
  readonly hasOwnBuild: boolean;
  private readonly rollout: Rollout;
  private nameToken?: string;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: PackageProps,
  ) {
    super(scope, id, { kind: "Package", schema, nameLimit: PACKAGE_NAME_LIMIT }, props);
    const { environment, buildCommand, buildId = 0, labels, annotations } = props;
    const { origin } = props.code;
    check(this, ORIGIN_SCHEMAS[origin.kind], origin, "code");
    this.refersTo("environment", environment);
    this.environment = environment;
    this.hasOwnBuild = buildCommand !== undefined;
    if (this.hasOwnBuild && props.build === false)
      fail(this, "buildCommand is set and build is false. Remove one of them.");

    const build = this.hasOwnBuild || props.build;
    const conventions = environment.runtime?.conventions;
    const remote = origin.kind === "url" || origin.kind === "oci" ? remoteArchive(origin) : undefined;
    if (origin.kind !== "url" && origin.kind !== "oci")
      this.localCode = onBehalfOf(this, () => new LocalCode(origin, { conventions, build }));
    const isBuilt = this.localCode?.needsBuild ?? build ?? false;
    if (origin.kind === "oci") {
      requireFeature(this, "oci", "Code.fromOci");
      if (isBuilt)
        fail(this, "Fission cannot build from an OCI image. Put code that is ready to run in it, and remove build.");
    }
    if (isBuilt && environment instanceof Environment) environment.needBuilder(this);

    const buildInputs = isBuilt && [buildCommand, environment.runtime?.builderImage];
    const hash = digest([this.localCode?.hash ?? remote, buildInputs, buildId], 64);
    this.contentHash = typeof hash === "string" ? hash : publicToken(this.target.stack, () => hash);
    const ownInputs = isBuilt && [buildCommand, ownBuilderImage(environment.runtime)];
    this.sourceHash = digest([this.localCode?.sourceHash ?? remote, ownInputs, buildId], 64);

    const field = isBuilt ? "source" : "deployment";
    const family = this.derivedName(PACKAGE_NAME_LIMIT);
    // Without a build the Package needs no Environment, and depending on one would force create_before_destroy on it.
    const common = (): Omit<Description, "spec"> => this.describe(isBuilt ? environment.readiness : []);
    const stored = this.localCode && this.store(this.localCode, field, family, () => common().dependsOn);
    this.rollout = new Rollout(this, {
      target: this.target,
      namespace: this.namespace,
      identity: () => [hash, this.declaredName, this.namespace, environment.name, labels, annotations],
      isBuilt,
      fissionNamespace: settingsOf(this).fissionNamespace,
      verify: settingsOf(this).verify,
      environment: () => environment.name,
      timeoutSeconds: props.buildTimeoutSeconds ?? 600,
      describe: () => ({
        ...common(),
        labels: { ...labels, [LABELS.package]: family, ...stored?.labels },
        annotations: { ...annotations, ...stored?.annotations },
        spec: {
          environment: { name: environment.name, namespace: this.namespace },
          [field]: stored?.archive() ?? remote,
          buildcmd: buildCommand,
        },
        notes: this.localCode && {
          fissionSource: { name: family, namespace: this.namespace, source: this.localCode.source },
        },
      }),
    });
    this.resource = this.rollout.resource;
    if (this.localCode) this.warnOfMistakes(this.localCode);
  }

  /** The current Package's name on the cluster, which ends in its hash. This is a token. */
  override get name(): string {
    return (this.nameToken ??= publicToken(this.target.stack, () => this.currentName));
  }

  /**
   * Takes over the Package `"namespace/name"`, which exists already, through a Terraform import. The declared code
   * rolls out beside it, and it is deleted on destroy or when this call is removed.
   */
  adopt(id: string): this {
    const { target, namespace, environment } = this;
    const name = this.nameToAdopt(id);
    const spec = (): object => ({ environment: { name: environment.name, namespace } });
    const describe = (): Description => ({ name, namespace, spec, dependsOn: [], adopted: true });
    new Manifest(new Construct(this, "Adopted"), { target, kind: "Package", describe });
    return this;
  }

  /** @internal */
  get currentName(): Text {
    return this.rollout.name;
  }

  /** @internal */
  protected override get completion(): ITerraformDependable {
    return this.rollout.ready;
  }

  private store(
    localCode: LocalCode,
    field: "source" | "deployment",
    packageLabel: string,
    dependsOn: () => readonly ITerraformDependable[],
  ): Pick<Upload, "archive"> & Partial<Pick<Upload, "labels" | "annotations">> {
    const literal = onBehalfOf(this, () => localCode.literal());
    if (literal) return { archive: () => ({ type: "literal", literal: literal().toString("base64") }) };
    return new Upload(this, "Upload", {
      target: this.target,
      fissionNamespace: settingsOf(this).fissionNamespace,
      namespace: this.namespace,
      packageLabel,
      archiveHash: localCode.hash,
      field,
      dependsOn,
      writeArchive: (file) => onBehalfOf(this, () => localCode.writeArchive(file)),
    });
  }

  private warnOfMistakes({ content, conventions, paths = [] }: LocalCode): void {
    const { silenceWarnings } = this.props;
    const credentials = findCredentials(content, paths);
    if (credentials.length > 0) {
      const advice =
        "Anyone who can read Packages or the state can read them. Exclude them, and use secretEnv or secrets.";
      warn(
        this,
        silenceWarnings,
        "credentials-in-package",
        `The code seems to hold credentials: ${credentials.slice(0, 5).join(", ")}. ${advice}`,
      );
    }
    const shadowed = shadowedModules(conventions, paths);
    if (shadowed.length > 0) {
      const message = `The runtime has its own ${shadowed.join(", ")}, which Python loads instead of the code's. Rename the code's.`;
      warn(this, silenceWarnings, "shadowed-module", message);
    }
  }
}
