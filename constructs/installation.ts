import { Construct } from "constructs";
import { CHART, crdsUrlOf } from "../src/fission/components/chart";
import { DEFAULTS } from "../src/fission/defaults";
import { KINDS, kindsOf } from "../src/fission/kinds";
import { Release } from "../src/fission/releases";
import { addressBy } from "../src/terraform/addresses";
import { StackDescriber } from "../src/terraform/describer";
import { hcl } from "../src/terraform/expression";
import type { ITerraformDependable, TerraformResource } from "../src/terraform/framework";
import { Crds } from "../src/terraform/installation/crds";
import { HelmRelease } from "../src/terraform/installation/helm-release";
import { ServedNamespaces } from "../src/terraform/installation/namespaces";
import { check, strict } from "./checks/check";
import { commonShape } from "./checks/common-props";
import { fail, onBehalfOf } from "./checks/errors";
import * as is from "./checks/schemas";
import { atSynth, warnOfSplitCluster } from "./checks/warnings";
import { Needs } from "./installing/needs";
import { readChart, readCrds } from "./installing/sources";
import type { IInstallation } from "./interfaces/settings";
import { OwnedObject } from "./object";
import { targetOf } from "./scopes/settings";

/** The props of an `Installation`. */
export interface InstallationProps {
  /** The Fission release, in full, as in `"1.27.0"`. Nothing but a change here upgrades it. */
  readonly version: string;
  /**
   * The namespace of Fission's own pods. It is created if need be, and never deleted.
   * @default "fission"
   */
  readonly namespace?: string;
  /**
   * Helm values, as the chart's `values.yaml` has them. They win over those that the app's constructs add.
   * @default - the chart's own, but with `analytics` off
   */
  readonly values?: Readonly<Record<string, unknown>>;
  /**
   * The Helm repository that has the chart `fission-all`, such as a mirror.
   * @default - Fission's own
   */
  readonly chartRepository?: string;
  /**
   * A folder that holds the chart, unpacked, in place of a repository.
   * @default - the chart is downloaded
   */
  readonly chartDirectory?: string;
  /**
   * The URL of a folder with the files of `crds/v1` in Fission's repository, such as a mirror.
   * @default - that folder on GitHub, at this version's tag
   */
  readonly crdsUrl?: string;
  /**
   * A folder with those files, in place of a URL.
   * @default - the CRDs are downloaded
   */
  readonly crdsDirectory?: string;
  /**
   * Delete the CRDs on destroy, and with them every function and trigger of the cluster, whoever made it.
   * @default false
   */
  readonly deleteCrdsOnDestroy?: boolean;
  /**
   * How long Fission's pods may take to get ready.
   * @default 600
   */
  readonly timeoutSeconds?: number;
  /**
   * Terraform resources that must be deployed before the Helm release, such as cert-manager.
   * @default []
   */
  readonly dependsOn?: readonly ITerraformDependable[];
}

const version = is.textThat(
  `a whole Fission release such as "${Release.DEFAULT.name}.0", and ${Release.OLDEST.name} or later`,
  (value) => /^1\.\d+\.\d+$/.test(value) && !Release.of(value).isBefore(Release.OLDEST),
);
const schema = strict<InstallationProps>({
  version: is.literal(version),
  namespace: is.literal(is.dnsLabel()).optional(),
  values: is.jsonObject.optional(),
  chartRepository: is.textThat("an https:// or oci:// URL", (value) => /^(https?|oci):\/\/\S+$/.test(value)).optional(),
  chartDirectory: is.literal(is.text).optional(),
  crdsUrl: is.httpUrl.optional(),
  crdsDirectory: is.literal(is.text).optional(),
  deleteCrdsOnDestroy: is.flag.optional(),
  timeoutSeconds: is.integer(1).optional(),
  dependsOn: commonShape().dependsOn,
});

/** Fission itself: its CRDs and its Helm release. Give it a stack of its own, and pass it to the others' `configure`. */
export class Installation extends Construct implements IInstallation, ITerraformDependable {
  /** The Fission release. */
  readonly version: string;
  /** The namespace of Fission's own pods. */
  readonly namespace: string;
  /** The `helm_release`, as an escape hatch. */
  readonly resource: TerraformResource;
  /** @internal */
  readonly needs: Needs;
  private readonly ready: ITerraformDependable;

  constructor(scope: Construct, id: string, props: InstallationProps) {
    super(scope, id);
    check(this, schema, props);
    const { version, namespace = DEFAULTS.fissionNamespace, values = {}, timeoutSeconds = 600, dependsOn = [] } = props;
    const { chartRepository, chartDirectory, crdsUrl, crdsDirectory, deleteCrdsOnDestroy = false } = props;
    if (chartRepository && chartDirectory) fail(this, "chartRepository and chartDirectory are both set. Keep one.");
    if (crdsUrl && crdsDirectory) fail(this, "crdsUrl and crdsDirectory are both set. Keep one.");
    if (Release.of(version).isPreview && (!(chartRepository ?? chartDirectory) || !(crdsUrl ?? crdsDirectory)))
      fail(
        this,
        `Fission ${version} is not released. Set chartDirectory and crdsDirectory to those of a checkout, and name your own build of its images in values.`,
      );
    this.version = version;
    this.namespace = namespace;
    this.needs = new Needs(this, Release.of(version), values);

    const target = targetOf(this);
    warnOfSplitCluster(this, target);
    atSynth(this, () => this.checkAlone(target.stack));
    // Under another address, Terraform would uninstall Fission while it installs it.
    addressBy(this, () => ["installation", target.alias].filter(Boolean).join("_"));

    const plurals = kindsOf(Release.of(version)).map((kind) => KINDS[kind].plural);
    const crds = new Crds(this, target, {
      plurals,
      source: crdsDirectory
        ? { files: onBehalfOf(this, () => readCrds(crdsDirectory, plurals)) }
        : { url: crdsUrl ?? crdsUrlOf(version) },
    });
    const served = new ServedNamespaces(this, target, namespace, () => this.needs.namespaces);
    const additionalFissionNamespaces = hcl`distinct(concat(${values.additionalFissionNamespaces ?? []}, ${served.names}))`;
    const release = new HelmRelease(this, {
      target,
      namespace,
      version,
      source: chartDirectory
        ? { files: onBehalfOf(this, () => readChart(chartDirectory, version)) }
        : { repository: chartRepository ?? CHART.repository },
      // The chart's report of each install fails the release where it cannot reach the internet.
      values: () => [{ analytics: false, ...this.needs.values }, values, { additionalFissionNamespaces }],
      timeoutSeconds,
      dependsOn: [crds.resource, served.record, served.addGiven(this.needs.givenNamespaces, dependsOn), ...dependsOn],
    });
    crds.addRemoval(release.ready, deleteCrdsOnDestroy);
    this.resource = release.resource;
    this.ready = release.ready;
    StackDescriber.of(target.stack).add("installations", () => ({
      construct: this.node.path,
      address: release.resource.address,
      version,
      namespace,
    }));
  }

  /** What Terraform waits for when something depends on this construct. */
  get fqn(): string {
    return this.ready.fqn;
  }

  private checkAlone(stack: Construct): void {
    const other = stack.node.findAll().find((each) => each instanceof OwnedObject);
    if (other) this.needs.addObject(other);
  }
}
