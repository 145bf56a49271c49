/** The namespaces that an Installation has Fission serve. The chart puts roles in each, so they must exist first. */
import { Construct } from "constructs";
import { Block, type Body, DataBlock } from "../block";
import { Expression, hcl, raw } from "../expression";
import type { ITerraformDependable } from "../framework";
import type { Target } from "../target";
import { applying } from "./applying";

const RECORD = "cdktf-fission-namespaces";

export class ServedNamespaces extends Construct {
  /** Done once they all exist. */
  readonly record: Block;
  private readonly earlier: DataBlock;
  private readonly existing: DataBlock;

  /** `wanted` is asked at synth. */
  constructor(
    scope: Construct,
    private readonly target: Target,
    fissionNamespace: string,
    private readonly wanted: () => readonly string[],
  ) {
    super(scope, "Namespaces");
    const metadata = { name: RECORD, namespace: fissionNamespace };
    const reading = (settings: Body["arguments"]) => (): Body => ({
      provider: target.providerAddress,
      arguments: settings,
    });
    this.earlier = new DataBlock(this, "Earlier", "kubernetes_config_map_v1", reading({ metadata }));
    this.existing = new DataBlock(this, "Existing", "kubernetes_all_namespaces", reading({}));

    const namespace = namespaceYaml(raw("each.key"));
    const for_each = late(() => hcl`toset(${[fissionNamespace, ...wanted()]})`);
    const created = new Block(
      this,
      "Resource",
      "kubectl_manifest",
      applying(target, namespace, { for_each, apply_only: true }),
    );
    const data = hcl`{ for name in ${this.names} : name => "served" }`;
    const record = hcl`yamlencode(${{ apiVersion: "v1", kind: "ConfigMap", metadata, data }})`;
    this.record = new Block(this, "Record", "kubectl_manifest", applying(target, record, {}, [created]));
  }

  /** Creates those that the user's Helm values name, unless `dependsOn` has. A name can be a token, so a key is its place there. */
  addGiven(names: Readonly<Record<string, string>>, dependsOn: readonly ITerraformDependable[]): Block {
    const settings = { for_each: hcl`${names}`, apply_only: true };
    const body = applying(this.target, namespaceYaml(raw("each.value")), settings, dependsOn);
    return new Block(this, "Given", "kubectl_manifest", body, { when: () => Object.keys(names).length > 0 });
  }

  /**
   * One that the app no longer uses stays until it is deleted. This stack deploys before the one that still has to
   * remove its functions, and a Function that Fission does not watch keeps its finalizer for ever.
   */
  get names(): Expression {
    return late(() => {
      const kept = hcl`setintersection(try(keys(${this.earlier.at(".data")}), []), ${this.existing.at(".namespaces")})`;
      return hcl`sort(distinct(concat(${this.wanted()}, tolist(${kept}))))`;
    });
  }
}

function namespaceYaml(name: Expression): Expression {
  return hcl`yamlencode(${{ apiVersion: "v1", kind: "Namespace", metadata: { name } }})`;
}

function late(expression: () => Expression): Expression {
  return new Expression((context) => expression().toCode(context));
}
