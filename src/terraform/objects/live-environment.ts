/** An Environment as it is on the cluster when Terraform plans. */
import { Construct } from "constructs";
import { COPIED_FIELDS } from "../../fission/environment-copy";
import { API_VERSION } from "../../fission/kinds";
import type { EnvVar, Resources } from "../../fission/pod-spec";
import { DataBlock } from "../block";
import { concat, type Dynamic, type DynamicFields, type Expression, hcl, raw, type Text } from "../expression";
import { TerraformLocal } from "../framework";
import { perTarget, type Target } from "../target";

interface Named extends Construct {
  readonly name: string;
  readonly namespace: string;
}

export interface CopySettings {
  readonly name: Text;
  /** Those of `variables`, which replace the Environment's of the same name. */
  readonly variableNames: readonly string[];
  readonly variables: readonly Dynamic<EnvVar>[];
  readonly resources?: DynamicFields<Resources>;
  readonly poolSize: number;
}

/** The deepest that an Environment's spec nests. */
const SPEC_DEPTH = 10;

const KEY = String.raw`"[\w./-]+":`;

/** A pattern for JSON that says nothing: a null, or an object that holds only such, down to `depth`. */
const hollow = (depth: number): string =>
  depth === 0 ? "null" : String.raw`(?:null|\{(?:${KEY}${hollow(depth - 1)},?)*\})`;

/**
 * The provider fills in every field that the schema has, and the API server refuses such hollow objects. Terraform
 * has no recursion, so they are cut from the JSON. A quote inside a string is escaped, so it matches nothing.
 */
function withoutUnset(value: Expression): Expression {
  const unset = KEY + hollow(SPEC_DEPTH);
  const withoutLater = hcl`replace(jsonencode(${value}), ${`/,${unset}/`}, "")`;
  return hcl`jsondecode(replace(${withoutLater}, ${String.raw`/\{${unset},?/`}, "{"))`;
}

const readers = perTarget(() => new Map<Named, LiveEnvironment>());

export class LiveEnvironment {
  /** One for each Environment in each stack that asks. */
  static of(environment: Named, target: Target): LiveEnvironment {
    const known = readers(target);
    if (!known.has(environment)) known.set(environment, new LiveEnvironment(environment, target));
    return known.get(environment)!;
  }

  private readonly spec: Expression;

  private constructor(
    private readonly environment: Named,
    target: Target,
  ) {
    const scope = new Construct(target.stack, `live-${target.alias}-${environment.node.addr.slice(0, 12)}`);
    const data = new DataBlock(scope, "Environment", "kubernetes_resources", () => {
      const { name, namespace, node } = environment;
      const error_message = concat(`${node.path}: the cluster has no Environment `, namespace, "/", name, ".");
      return {
        provider: target.providerAddress,
        arguments: {
          api_version: API_VERSION,
          kind: "Environment",
          namespace,
          field_selector: concat("metadata.name=", name),
        },
        lifecycle: { postcondition: [{ condition: raw("length(self.objects) > 0"), error_message }] },
      };
    });
    // A destroy goes on without the Environment.
    const local = new TerraformLocal(scope, "Spec", withoutUnset(hcl`try(${data.at(".objects[0].spec")}, {})`));
    this.spec = raw(`local.${local.friendlyUniqueId}`);
  }

  /** A field of its spec, or `fallback` where that is not set. */
  field(path: string, fallback: unknown = null): Expression {
    return hcl`try(${this.spec}.${raw(path)}, ${fallback})`;
  }

  /** The spec of a function's private copy. Fission names the runtime's container as the Environment. */
  copySpec({ name, variableNames, variables, resources, poolSize }: CopySettings): object {
    const inherited = hcl`[for v in ${this.field("runtime.container.env", [])} : v if !contains(${variableNames}, v.name)]`;
    const own = { name, ...(variables.length > 0 && { env: hcl`concat(${inherited}, ${variables})` }) };
    const renamed = hcl`merge(c, { name = c.name == ${this.environment.name} ? ${name} : c.name })`;
    const containers = hcl`[for c in ${this.spec}.runtime.podspec.containers : ${renamed}]`;
    const podspec = hcl`try({ podspec = merge(${this.spec}.runtime.podspec, { containers = ${containers} }) }, {})`;
    const container = hcl`merge(${this.field("runtime.container", {})}, ${own})`;
    const amounts = (["requests", "limits"] as const)
      .filter((side) => resources?.[side])
      .map((side) => [side, hcl`merge(${this.field(`resources.${side}`, {})}, ${resources![side]})`]);
    return {
      // The API server refuses a null.
      ...Object.fromEntries(Object.entries(COPIED_FIELDS).map(([key, unset]) => [key, this.field(key, unset)])),
      version: hcl`${this.field("version")} == 1 ? 1 : 3`,
      runtime: hcl`merge(${this.field("runtime", {})}, ${{ container }}, ${podspec})`,
      poolsize: poolSize,
      resources: hcl`merge(${this.field("resources", {})}, ${Object.fromEntries(amounts)})`,
    };
  }
}
