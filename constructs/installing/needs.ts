/** What the constructs that deploy to an Installation need of its Helm values. */
import type { Construct } from "constructs";
import { CHART_FEATURES, type ChartFeature, type ChartFeatureName } from "../../src/fission/components/chart";
import { DEFAULTS } from "../../src/fission/defaults";
import type { Release } from "../../src/fission/releases";
import { isDynamic, isToken } from "../../src/terraform/expression";
import { TerraformStack } from "../../src/terraform/framework";
import { valueAt } from "../../src/terraform/patches";
import { fail } from "../checks/errors";
import type { ClusterObject } from "../interfaces/common";
import { settingsOf } from "../scopes/settings";

/** Tells the scope's Installation, if it has one, that `construct` does nothing without `feature`. */
export function needChartFeature(construct: Construct, feature: ChartFeatureName): void {
  settingsOf(construct).installation?.needs.addFeature(construct, feature);
}

export class Needs {
  private readonly features = new Set<ChartFeature>();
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

  addFeature(user: Construct, name: ChartFeatureName): void {
    const feature: ChartFeature = CHART_FEATURES[name];
    const { title, value, choice } = feature;
    const values = `the values of ${this.installation.node.path}`;
    if (this.valueAt(value) === false)
      fail(user, `${title} does nothing while ${value} is false in ${values}. Remove that.`);
    const isMade = (path: string): boolean =>
      choice?.anyValue ? this.valueAt(path) !== undefined : Boolean(this.valueAt(path));
    if (choice && this.release.has(choice.since) && !choice.values.some(isMade))
      fail(user, `${title} needs a choice in ${values}. ${choice.advice}`);
    this.features.add(feature);
  }

  /** Ask at synth. */
  get values(): object {
    const paths = [...this.features].map(({ value }) => value.split(".") as [string, string]);
    return Object.fromEntries(paths.map(([section, key]) => [section, { [key]: true }]));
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
