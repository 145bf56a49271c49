/** What the constructs that deploy to an Installation need of its Helm values. */
import type { Construct } from "constructs";
import type { FeatureNeed } from "../../src/contracts/step-inputs";
import {
  CHART_FEATURES,
  type ChartFeature,
  type ChartFeatureName,
  isChartFeature,
  STORE_VALUES,
  WARM_PODS_LIMIT,
} from "../../src/fission/components/chart";
import { AUTH_SECRET } from "../../src/fission/components/signing";
import { DEFAULTS } from "../../src/fission/defaults";
import type { Release } from "../../src/fission/releases";
import { isDynamic, isToken } from "../../src/terraform/expression";
import { TerraformStack } from "../../src/terraform/framework";
import { isLetGo } from "../../src/terraform/letting-go";
import { Ownership } from "../../src/terraform/objects/ownership";
import { patched, valueAt } from "../../src/terraform/patches";
import { fail } from "../checks/errors";
import type { ClusterObject } from "../interfaces/common";
import { settingsOf, targetOf } from "../scopes/settings";

interface NeedOptions extends Pick<FeatureNeed, "amount" | "namespace"> {
  /** That of the trigger by which the construct acts, if it is not one itself. */
  readonly enabled?: unknown;
}

/** `construct` does nothing without `feature`. The deploy checks for it, and an Installation turns it on. */
export function needChartFeature(
  construct: Construct,
  feature: FeatureNeed["feature"],
  { amount, namespace, enabled }: NeedOptions = {},
): void {
  const { installation, fissionNamespace } = settingsOf(construct);
  if (isChartFeature(feature)) installation?.needs.addFeature(construct, feature, amount);
  // A token may come from something that waits for this check.
  const isOnCluster = (): boolean =>
    (enabled ?? (construct as NeedOptions).enabled ?? true) === true && !isLetGo(construct);
  const need = { path: construct.node.path, fissionNamespace, feature, amount, namespace };
  Ownership.of(targetOf(construct)).features.push(() => (isOnCluster() ? need : undefined));
}

/** The name of the Secret with Fission's signing master. */
export function authSecretNameFor(construct: Construct): string {
  return (
    (settingsOf(construct).installation?.needs.valueAt("internalAuth.existingSecret") as string | undefined) ||
    AUTH_SECRET.name
  );
}

export class Needs {
  private readonly features = new Set<ChartFeature>();
  private warmPods: number = WARM_PODS_LIMIT.default;
  private readonly objects: ClusterObject[] = [];

  constructor(
    private readonly installation: Construct,
    private readonly release: Release,
    private readonly given: object,
  ) {}

  /** The user's own Helm value at a dotted path. */
  valueAt(path: string): unknown {
    return valueAt(this.given, path);
  }

  addObject(object: ClusterObject): void {
    const home = TerraformStack.of(this.installation);
    if (object.target.stack === home) {
      fail(
        object,
        `it is in the stack of ${this.installation.node.path}, and Terraform cannot plan it before Fission is there. Give the Installation a stack of its own.`,
      );
    }
    object.target.stack.addDependency(home);
    this.objects.push(object);
  }

  addFeature(user: Construct, name: ChartFeatureName, warmPods: number = 0): void {
    const feature: ChartFeature = CHART_FEATURES[name];
    const { title, value, choice } = feature;
    const values = `the values of ${this.installation.node.path}`;
    const off = [value, ...(feature.isStored ? Object.keys(STORE_VALUES) : [])].find(
      (path) => this.valueAt(path) === false,
    );
    if (off) fail(user, `${title} does nothing while ${off} is false in ${values}. Remove that.`);
    this.warmPods = Math.max(this.warmPods, warmPods);
    const isMade = (path: string): boolean =>
      choice?.anyValue ? this.valueAt(path) !== undefined : Boolean(this.valueAt(path));
    if (choice && !choice.values.some(isMade)) fail(user, `${title} needs a choice in ${values}. ${choice.advice}`);
    this.features.add(feature);
  }

  /** Ask at synth. */
  get values(): object {
    const features = [...this.features];
    const values = {
      ...Object.fromEntries(features.map(({ value }) => [value, true])),
      ...(features.some(({ isStored }) => isStored) && STORE_VALUES),
      ...(this.warmPods > WARM_PODS_LIMIT.default && { [WARM_PODS_LIMIT.value]: this.warmPods }),
      // Terraform owns them.
      ...(this.release.has("crdHook") && { "crds.mode": "none" }),
    };
    return patched(
      {},
      Object.entries(values).map(([path, value]) => ({
        path: path.split("."),
        value,
        origin: this.installation.node.path,
      })),
    );
  }

  /** By their place in the user's values, the namespaces that the chart puts roles in and does not create. */
  get givenNamespaces(): Record<string, string> {
    const listed = this.valueAt("additionalFissionNamespaces");
    const places: [string, unknown][] = [["defaultNamespace", this.valueAt("defaultNamespace")]];
    if (Array.isArray(listed) && !isToken(listed))
      listed.forEach((name, index) => places.push([`additionalFissionNamespaces.${index}`, name]));
    // Helm refuses to create one that exists.
    const charts = this.valueAt("createNamespace") === false ? [] : ["functionNamespace", "builderNamespace"];
    const left = ["", DEFAULTS.namespace, ...charts.map((path) => this.valueAt(path))];
    const isMissing = (place: [string, unknown]): place is [string, string] =>
      typeof place[1] === "string" && !left.includes(place[1]);
    return Object.fromEntries(places.filter(isMissing));
  }

  /** Those that the chart must list. Ask at synth. */
  get namespaces(): string[] {
    const mode = this.valueAt("tenancy.mode");
    if (mode === "cluster") return [];
    const tenants = mode === "dynamic" ? this.objects.filter(({ kind }) => kind === "FissionTenant") : [];
    const served = new Set([
      this.valueAt("defaultNamespace") ?? DEFAULTS.namespace,
      ...tenants.map(({ name }) => name),
    ]);
    // A token belongs to a stack that deploys later. A Tenant's own check says if its namespace is missing.
    const used = this.objects.map(({ namespace }) => namespace).filter((name) => !isDynamic(name) && !served.has(name));
    return [...new Set(used)].sort();
  }
}
