import { Construct } from "constructs";
import { LABELS } from "../src/fission/labels";
import { NAME_LIMIT } from "../src/fission/limits";
import type { ArchiveSpec } from "../src/fission/specs";
import { known, StackDescriber } from "../src/terraform/describer";
import { digest, type Dynamic, hcl, isToken, publicToken, type Text } from "../src/terraform/expression";
import type { ITerraformDependable, TerraformResource } from "../src/terraform/framework";
import { KEYED_SUFFIX_LENGTH } from "../src/terraform/identity";
import { type Description, Manifest } from "../src/terraform/manifest";
import { Rollout } from "../src/terraform/rollout";
import { Upload } from "../src/terraform/upload";
import { check, type Shape, strict } from "./checks/check";
import { commonShape, existingShape, reference } from "./checks/common-props";
import { fail, onBehalfOf } from "./checks/errors";
import * as is from "./checks/schemas";
import { warningIds } from "./checks/warnings";
import type { Code, CodeOrigin } from "./code";
import type { WarningId } from "./configure";
import type { IEnvironment } from "./environment";
import { nameToAdopt } from "./identity/adoption";
import { checkReference } from "./identity/references";
import { type CommonProps, type ExistingAttributes, FissionObject, OwnedObject } from "./object";
import { code, ORIGIN_SCHEMAS } from "./packaging/code-schemas";
import { LocalCode } from "./packaging/local-code";
import { warnOfMistakes } from "./packaging/mistakes";
import { Runtime } from "./runtime";
import { requireFeature, settingsOf } from "./scopes/settings";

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
  /** @internal `name`, for use within its stack. Ask at synth. */
  readonly currentName: Text;
  /** @internal Change with the code: as it is deployed, and as the user wrote it, whatever bundles or builds it. */
  readonly codeKeys: { readonly deployed: Text; readonly written: Text };
  /** @internal Undefined for code that is not on this machine. */
  readonly localCode: LocalCode | undefined;
  /** @internal The build may add the entrypoint's file. */
  readonly hasOwnBuild: boolean;
  /** @internal Fails if `user` could lose the code while it runs it. */
  checkUser(user: FissionObject): void;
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
  readonly currentName = this.name;
  readonly codeKeys = { deployed: this.name, written: this.name };
  readonly localCode = undefined;
  readonly hasOwnBuild = false;

  constructor(scope: Construct, id: string, attributes: PackageAttributes) {
    super(scope, id, { kind: "Package", schema: existingSchema }, attributes);
    this.environment = attributes.environment;
  }

  /** No deploy of this app replaces it. */
  checkUser(): void {}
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
  /** @internal */
  readonly codeKeys: IPackage["codeKeys"];
  /** @internal */
  readonly localCode: LocalCode | undefined;
  /** @internal */
  readonly hasOwnBuild: boolean;
  private readonly rollout: Rollout;
  private nameToken?: string;

  constructor(scope: Construct, id: string, props: PackageProps) {
    super(scope, id, { kind: "Package", schema, nameLimit: PACKAGE_NAME_LIMIT }, props);
    const { environment, buildCommand, buildId = 0, labels, annotations } = props;
    const { origin } = props.code;
    check(this, ORIGIN_SCHEMAS[origin.kind], origin, "code");
    checkReference(this, "environment", environment);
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
    if (isBuilt) environment.needBuilder(this);

    const buildInputs = isBuilt && [buildCommand, environment.runtime?.builderImage];
    const hash = digest([this.localCode?.hash ?? remote, buildInputs, buildId], 64);
    this.contentHash = typeof hash === "string" ? hash : publicToken(this.target.stack, () => hash);
    const ownInputs = isBuilt && [buildCommand, ownBuilderImage(environment.runtime)];
    const written = digest([this.localCode?.sourceHash ?? remote, ownInputs, buildId], 64);
    this.codeKeys = { deployed: this.contentHash, written };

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
      }),
    });
    this.resource = this.rollout.resource;
    this.patchable = this.rollout.manifest;
    const { localCode } = this;
    if (!localCode) return;
    warnOfMistakes(this, localCode, props);
    StackDescriber.of(this.target.stack).add("packages", () => ({
      construct: this.node.path,
      address: this.rollout.resource.address,
      name: family,
      namespace: known(this.namespace),
      ...localCode.summary(),
    }));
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
    const name = nameToAdopt(this, id);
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
  checkUser(user: FissionObject): void {
    if (user.target.stack === this.target.stack) return;
    fail(
      user,
      "package is in another stack, whose deploy would delete the code that this function still runs. Move the Package to this stack.",
    );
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
}
