import { Construct } from "constructs";
import type { LocalCode } from "../src/archive/local-code";
import { type Literal, literalOf, writeArchive } from "../src/archive/packing";
import type { Reader } from "../src/archive/reader";
import type { DescribedPackage } from "../src/contracts/stack-description";
import type { Platform } from "../src/fission/code/platform";
import { LABELS } from "../src/fission/labels";
import { NAME_LIMIT } from "../src/fission/limits";
import type { ArchiveSpec } from "../src/fission/specs";
import type { PlainPackage } from "../src/terraform/deploy/members";
import { known, StackDescriber } from "../src/terraform/describer";
import { digest, type Dynamic, hcl, isToken, publicToken, type Text } from "../src/terraform/expression";
import type { ITerraformDependable, TerraformResource } from "../src/terraform/framework";
import type { CodeKeys } from "../src/terraform/jobs/run";
import { isLetGo } from "../src/terraform/letting-go";
import type { Description } from "../src/terraform/objects/description";
import { KEYED_SUFFIX_LENGTH } from "../src/terraform/objects/identity";
import { Manifest } from "../src/terraform/objects/manifest";
import { PackageResources } from "../src/terraform/objects/package";
import { Upload } from "../src/terraform/objects/upload";
import { check, type Shape, strict } from "./checks/check";
import { code, ORIGIN_SCHEMAS } from "./checks/code-schemas";
import { commonShape, existingShape, reference } from "./checks/common-props";
import { fail, onBehalfOf } from "./checks/errors";
import * as is from "./checks/schemas";
import { atSynth, warningIds } from "./checks/warnings";
import type { Code, CodeOrigin } from "./code";
import { canAdopt, nameToAdopt } from "./identity/adoption";
import { checkReference } from "./identity/references";
import type { CommonProps, ExistingAttributes } from "./interfaces/common";
import type { Builder, IEnvironment } from "./interfaces/environment";
import type { BuildOptions, IPackage } from "./interfaces/package";
import { FissionObject, OwnedObject } from "./object";
import { entryOf, type FunctionEntry } from "./packaging/entry";
import { describeCode, listCode, readCode, readerFor } from "./packaging/package-code";
import { Runtime } from "./runtime";
import { requireFeature, settingsOf } from "./scopes/settings";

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

/** @internal */
export const PACKAGE_NAME_LIMIT = NAME_LIMIT - KEYED_SUFFIX_LENGTH;

const command = is.textThat("a program and its arguments, with no shell syntax. Put the steps in a script", (value) =>
  /^[^;|&$()<>`\r\n]+$/.test(value),
);

const platform = strict<Platform>({
  architecture: is.oneOf(["amd64", "arm64"]).optional(),
  libc: is.oneOf(["musl", "glibc"]).optional(),
  pythonVersion: is.textThat('a release of Python, as in "3.13"', (value) => /^3\.\d+$/.test(value)).optional(),
});

/** @internal */
export const buildShape: Shape<BuildOptions> = {
  build: is.flag.optional(),
  installAtSynth: is.flagOr(platform).optional(),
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

  constructor(scope: Construct, id: string, attributes: PackageAttributes) {
    super(scope, id, { kind: "Package", schema: existingSchema }, attributes);
    this.environment = attributes.environment;
  }

  enter(user: Construct, entrypoint: string | undefined): FunctionEntry {
    return entryOf(user, readerFor(this.environment, {}), undefined, entrypoint);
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
  readonly codeKeys: CodeKeys;
  private readonly reader: Reader;
  /** Undefined for code that is not on this machine. */
  private readonly localCode?: LocalCode;
  private readonly entries: DescribedPackage["entries"][number][] = [];
  private readonly users: OwnedObject[] = [];
  private readonly blocks: PackageResources;
  private readonly field: "source" | "deployment";
  private readonly builder?: Builder;
  private literal?: Literal;
  private upload?: Upload;
  private nameToken?: string;

  constructor(scope: Construct, id: string, props: PackageProps) {
    super(scope, id, { kind: "Package", schema, nameLimit: PACKAGE_NAME_LIMIT }, props);
    const { environment, buildCommand, buildId = 0, labels, annotations } = props;
    const { origin } = props.code;
    check(this, ORIGIN_SCHEMAS[origin.kind], origin, "code");
    checkReference(this, "environment", environment);
    this.environment = environment;
    this.reader = readerFor(environment, props);
    if (this.reader.hasOwnBuild && props.build === false)
      fail(this, "buildCommand is set and build is false. Remove one of them.");
    if (props.installAtSynth && (props.build || this.reader.hasOwnBuild))
      fail(this, `installAtSynth takes the place of a build. Remove it, or ${props.build ? "build" : "buildCommand"}.`);

    const remote = origin.kind === "url" || origin.kind === "oci" ? remoteArchive(origin) : undefined;
    if (remote && props.installAtSynth) fail(this, "installAtSynth needs Code.fromDirectory or Code.bundle.");
    if (origin.kind !== "url" && origin.kind !== "oci") this.localCode = readCode(this, origin, this.reader, props);
    const { localCode } = this;
    const isBuilt = localCode?.needsBuild ?? this.reader.build ?? false;
    if (origin.kind === "oci") {
      requireFeature(this, "oci", "Code.fromOci");
      if (isBuilt)
        fail(this, "Fission cannot build from an OCI image. Put code that is ready to run in it, and remove build.");
    }
    this.builder = isBuilt ? environment.needBuilder(this) : undefined;
    const environmentName = (): Text => this.builder?.name() ?? environment.name;

    const hashOf = (files: string | undefined, builds: boolean, builderImage: string | undefined): Text =>
      digest([files ?? remote, builds && [buildCommand, builderImage], buildId], 64);
    const builderImage = environment.runtime?.builderImage;
    const isBuiltAsWritten = localCode?.isBuiltAsWritten ?? isBuilt;
    const hash = hashOf(localCode?.hash, isBuiltAsWritten, builderImage);
    this.contentHash = typeof hash === "string" ? hash : publicToken(this.target.stack, () => hash);
    const written = hashOf(localCode?.sourceHash, isBuiltAsWritten, ownBuilderImage(environment.runtime));
    const { ownHash, borrowedHash: borrowed, formerBorrowedHash: formerlyBorrowed } = localCode ?? {};
    this.codeKeys = { deployed: hashOf(ownHash, isBuiltAsWritten, builderImage), written, borrowed, formerlyBorrowed };

    this.field = isBuilt ? "source" : "deployment";
    const family = this.derivedName(PACKAGE_NAME_LIMIT);
    if (localCode) this.store(localCode);
    const shipped = (): Text => hashOf(localCode?.shippedHash, isBuilt, builderImage);
    this.blocks = new PackageResources(this, {
      target: this.target,
      namespace: this.namespace,
      identity: () => [shipped(), this.declaredName, this.namespace, environment.name, labels, annotations],
      isBuilt,
      fissionNamespace: settingsOf(this).fissionNamespace,
      verify: settingsOf(this).verify,
      environment: () => environment.name,
      builder: environmentName,
      timeoutSeconds: props.buildTimeoutSeconds ?? 600,
      describe: () => ({
        ...this.commonParts(),
        labels: { ...labels, [LABELS.package]: family, ...this.upload?.labels },
        annotations: { ...annotations, ...this.upload?.annotations },
        spec: {
          environment: { name: environmentName(), namespace: this.namespace },
          [this.field]: remote ??
            this.upload?.archive() ?? { type: "literal", literal: this.literal?.bytes.toString("base64") },
          buildcmd: buildCommand ?? localCode?.buildCommand,
        },
      }),
    });
    this.resource = this.blocks.resource;
    this.patchable = this.blocks.manifest;
    atSynth(this, () => this.checkLetGoTogether());
    if (!localCode) return;
    const listing = listCode(localCode);
    this.blocks.keepListing(listing, () => this.users.map(({ resource }) => resource));
    StackDescriber.of(this.target.stack).add("packages", () => ({
      construct: this.node.path,
      address: this.blocks.resource.address,
      name: family,
      namespace: known(this.namespace),
      entries: this.entries,
      users: this.users.map(({ node }) => node.path),
      ...describeCode(localCode),
      listing,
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
    if (!canAdopt()) return this;
    const spec = (): object => ({ environment: { name: environment.name, namespace } });
    const describe = (): Description => ({ name, namespace, spec, dependsOn: [], adopted: true });
    new Manifest(new Construct(this, "Adopted"), { target, kind: "Package", describe });
    return this;
  }

  /** @internal */
  get currentName(): Text {
    return this.blocks.name;
  }

  /** @internal */
  get plain(): PlainPackage | undefined {
    return this.blocks.plain;
  }

  /** @internal */
  enter(user: OwnedObject, given: string | undefined): FunctionEntry {
    this.users.push(user);
    const { localCode } = this;
    const before = localCode?.shippedHash;
    const entry = entryOf(user, this.reader, localCode, given);
    if (localCode && localCode.shippedHash !== before) this.store(localCode);
    if (!isToken(given)) this.entries.push({ given, functionName: entry.functionName });
    return entry;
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
    return this.blocks.ready;
  }

  private checkLetGoTogether(): void {
    const user = this.users.find((each) => isLetGo(each) !== isLetGo(this));
    if (!user) return;
    const [gone, kept] = isLetGo(this) ? [this, user] : [user, this];
    fail(gone, `letGo would part a function from its code. Call it on ${kept.node.path} too.`);
  }

  /** Without a build the Package needs no Environment, and depending on one would force create_before_destroy on it. */
  private commonParts(): Omit<Description, "spec"> {
    return this.describe(this.builder?.readiness() ?? []);
  }

  /** Embeds the code or has it uploaded. It is called again when the code has grown by an adapter. */
  private store(localCode: LocalCode): void {
    if (this.upload) return;
    this.literal = onBehalfOf(this, () => literalOf(localCode));
    if (this.literal) return;
    this.upload = new Upload(this, "Upload", {
      target: this.target,
      fissionNamespace: settingsOf(this).fissionNamespace,
      namespace: this.namespace,
      packageLabel: this.derivedName(PACKAGE_NAME_LIMIT),
      archiveHash: () => localCode.shippedHash,
      field: this.field,
      dependsOn: () => this.commonParts().dependsOn,
      writeArchive: (file) => onBehalfOf(this, () => writeArchive(localCode, file)),
    });
  }
}
