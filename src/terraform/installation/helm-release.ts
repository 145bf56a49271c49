/** Fission's Helm release, and the steps around it. */
import fs from "node:fs";
import path from "node:path";
import { Construct } from "constructs";
import { sha256Hex } from "../../base/bytes";
import { CHART, MONITORING_GROUP, MONITORS } from "../../fission/components/chart";
import { Block, type Body, DataBlock } from "../block";
import { digest, hcl, templates } from "../expression";
import type { ITerraformDependable } from "../framework";
import { declareHelm } from "../own-providers";
import { addStackFile, ASSETS } from "../stack-files";
import { addStepTwice, type Step } from "../steps/provisioner";
import type { Target } from "../target";

const NAME = "fission";
const CHART_FOLDER = `${ASSETS}/chart`;

/** By path, the chart's files. Or else the Helm repository that has it. */
export type ChartSource = { readonly files: ReadonlyMap<string, Buffer> } | { readonly repository: string };

export interface HelmReleaseOptions {
  readonly target: Target;
  readonly namespace: string;
  readonly version: string;
  readonly source: ChartSource;
  /** Asked at synth. A later one wins. */
  readonly values: () => readonly object[];
  readonly timeoutSeconds: number;
  readonly dependsOn: readonly ITerraformDependable[];
}

/** Those that cause no upgrade, and `set_wo`, which no other resource may read. */
const OTHER_ARGUMENTS = ["depends_on", "lifecycle", "provider", "provisioner", "connection", "set_wo"];

class ReleaseBlock extends Block {
  /** What the user has given to `addOverride`. */
  get overriddenArguments(): unknown {
    const overrides = Object.entries(this.rawOverrides as object).filter(([name]) => !OTHER_ARGUMENTS.includes(name));
    return templates(Object.fromEntries(overrides));
  }
}

export class HelmRelease extends Construct {
  readonly resource: Block;
  /** Done once Fission takes objects. */
  readonly ready: Block;

  constructor(
    scope: Construct,
    private readonly options: HelmReleaseOptions,
  ) {
    super(scope, "Release");
    const { target, namespace, values, timeoutSeconds, dependsOn } = options;
    const [provider, chart, monitors] = [declareHelm(target), this.chart(), this.monitors()];
    const settings = (): Body["arguments"] => ({
      name: NAME,
      namespace,
      ...chart,
      values: [monitors(), ...values()].map((each) => hcl`yamlencode(${each})`),
      // Helm would wait for a load balancer that may never come, and say nothing of why a pod does not start.
      wait: false,
      timeout: timeoutSeconds,
    });
    const input = { path: scope.node.path, release: NAME, fissionNamespace: namespace, timeoutSeconds };
    // Terraform can run nothing before another resource's update, so this follows all that would cause one.
    const before = (): Step<"installed"> => ({
      trigger: digest([settings(), resource.overriddenArguments], 16),
      input: { ...input, moment: "before" },
      whenUnable: "fail",
      dependsOn,
    });
    const held: Block = addStepTwice(this, "Held", { name: "installed", target, describe: before });
    const release = (): Body => ({
      provider,
      dependsOn: [...dependsOn, held],
      // A first install that fails is in no state, and would keep the name from every later one.
      arguments: { ...settings(), replace: true },
      lifecycle: { ignore_changes: ["replace"] },
    });
    const resource = new ReleaseBlock(this, "Resource", "helm_release", release);
    const after = (): Step<"installed"> => ({
      trigger: resource.at(".metadata.revision"),
      input: { ...input, moment: "after" },
      whenUnable: "fail",
      dependsOn: [resource],
      // What was held is let go even if Helm has nothing to do, as after a revert.
      lifecycle: { replace_triggered_by: [resource.address, held.address] },
    });
    this.resource = resource;
    this.ready = addStepTwice(this, "Ready", { name: "installed", target, describe: after });
  }

  private chart(): Body["arguments"] {
    const { source, version } = this.options;
    if ("repository" in source) return { repository: source.repository, chart: CHART.name, version };
    addStackFile(this, "Chart", CHART_FOLDER, (folder) => {
      fs.rmSync(folder, { recursive: true, force: true });
      for (const [name, bytes] of source.files) {
        fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
        fs.writeFileSync(path.join(folder, name), bytes);
      }
    });
    // The provider overlooks an edit of a local chart.
    const contents = [...source.files].map(([name, bytes]) => [name, sha256Hex(bytes)]);
    return { chart: `./${CHART_FOLDER}`, description: `Chart ${digest(contents, 16) as string}` };
  }

  /** The values that give a Prometheus Operator its monitors, if the cluster has one. */
  private monitors(): () => object {
    const { target } = this.options;
    const lookups = Object.entries(MONITORS).map(([value, plural]): [string, DataBlock] => [
      value,
      new DataBlock(this, value, "kubernetes_resources", () => ({
        provider: target.providerAddress,
        arguments: {
          api_version: "apiextensions.k8s.io/v1",
          kind: "CustomResourceDefinition",
          field_selector: `metadata.name=${plural}.${MONITORING_GROUP}`,
        },
      })),
    ]);
    return () =>
      Object.fromEntries(
        lookups.map(([value, found]) => [value, { enabled: hcl`length(${found.at(".objects")}) > 0` }]),
      );
  }
}
