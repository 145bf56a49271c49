/** The objects that a Job's driver works with: its record, and the access that it needs. */
import type { Construct } from "constructs";
import { INTERNAL_ROUTER_PORT, ROUTER_LABELS } from "../../fission/components/services";
import { STACK_ANNOTATION } from "../../fission/labels";
import type { JobRecord, RecordRef } from "../../job/record";
import { Block, type Body, DataBlock } from "../block";
import { concat, type Expression, hcl, isDynamic, unmarked } from "../expression";
import type { ITerraformDependable } from "../framework";
import { GENERATED_NAME, MOVED_FROM_PATH } from "../migrations/addresses";
import { FormerRecord } from "../migrations/job-records";
import type { Target } from "../target";

const OUTLAST_A_SKIP: readonly (keyof JobRecord)[] = ["succeededCode", "replacedCode", "highestRunId"];

export interface JobObjectsOptions {
  readonly target: Target;
  /** Asked at synth. */
  readonly place: () => RecordRef;
  /** No pod runs, and the result is empty. */
  readonly isSkipped: boolean;
  /** The router's namespace, if a NetworkPolicy must let the driver in. */
  readonly policyNamespace?: string;
  readonly namespaceDependencies: () => readonly ITerraformDependable[];
}

/**
 * Terraform may be killed after it has created one of these and before it has recorded that. So the record is
 * imported if it exists, and the others have generated names.
 */
export class JobObjects {
  readonly record: Block;
  readonly account: Block;
  readonly access: readonly Block[];
  private readonly before: DataBlock;
  private readonly former: FormerRecord;

  constructor(
    private readonly scope: Construct,
    private readonly options: JobObjectsOptions,
    private readonly labels: Readonly<Record<string, string>>,
  ) {
    // These depend on nothing, so they are read at plan time.
    this.before = this.readRecord("Before", []);
    this.former = new FormerRecord(scope, options.target, options.place);
    this.record = new Block(scope, "Record", "kubernetes_secret_v1", () => this.recordBody(), MOVED_FROM_PATH);

    // The driver may read and write its own record, and nothing else.
    const role = this.addObject("Role", "kubernetes_role_v1", ({ name }) => ({
      rule: { api_groups: [""], resources: ["secrets"], resource_names: [name], verbs: ["get", "patch"] },
    }));
    // OpenShift adds pull secrets to every account.
    this.account = this.addObject("Account", "kubernetes_service_account_v1", () => ({}), [
      "image_pull_secret",
      "secret",
    ]);
    const binding = this.addObject("Binding", "kubernetes_role_binding_v1", ({ namespace }) => ({
      role_ref: { api_group: "rbac.authorization.k8s.io", kind: "Role", name: role.at(".metadata[0].name") },
      subject: { kind: "ServiceAccount", name: this.account.at(".metadata[0].name"), namespace },
    }));
    this.access = [this.account, binding, ...this.addNetworkPolicy()];
  }

  /** How many runs had not succeeded when the plan was made. Ask at synth. */
  get failures(): Expression {
    const [own, former] = [this.before, this.former].map((record) => record.at(".data.failures"));
    return former ? hcl`try(${own}, ${former}, "0")` : hcl`try(${own}, "0")`;
  }

  /** A key of the record when the plan was made. */
  readonly recorded = (key: keyof JobRecord, fallback: string): Expression =>
    hcl`try(${this.before.at(`.data.${key}`)}, ${fallback})`;

  readRecord(id: string, dependsOn: readonly Block[]): DataBlock {
    const { target, place } = this.options;
    const body = (): Body => ({ provider: target.providerAddress, dependsOn, arguments: { metadata: place() } });
    return new DataBlock(this.scope, id, "kubernetes_secret_v1", body);
  }

  private recordBody(): Body {
    const { target, place, isSkipped, namespaceDependencies } = this.options;
    const provider = target.providerAddress;
    const { name, namespace } = place();
    const stack = target.stack.node.id;
    const metadata = { name, namespace, labels: this.labels, annotations: { [STACK_ANNOTATION]: stack } };
    // With no driver to note a skipped run, the record of an earlier one would pass for the next.
    const history = hcl`try({ for key, value in ${this.before.at(".data")} : key => value if contains(${OUTLAST_A_SKIP}, key) }, {})`;
    // The state keeps no sensitive mark on a single key, so with one the plan would never be empty.
    const skipped = hcl`merge(${unmarked(history)}, ${{ outcome: "skipped", failures: unmarked(this.failures) }})`;
    const data = isSkipped ? skipped : this.former.at(".data");

    const found = this.before.at(".metadata[0]");
    const isUnused = hcl`can(coalesce(${found}.uid)) && !can(${this.before.at(".data.outcome")})`;
    const isLeftOver = hcl`try(${found}.annotations[${STACK_ANNOTATION}] == ${stack}, ${isUnused})`;
    const for_each = hcl`toset(${unmarked(isLeftOver)} ? ["0"] : [])`;
    const leftOver = { to: this.record.address, id: `${namespace}/${name}`, provider, for_each };
    return {
      provider,
      dependsOn: namespaceDependencies(),
      arguments: { metadata, data },
      lifecycle: isSkipped ? undefined : { ignore_changes: ["data"] },
      companions: isDynamic([name, namespace]) ? undefined : { import: [leftOver] },
    };
  }

  private addObject(
    id: string,
    type: string,
    settings: (place: RecordRef) => Body["arguments"],
    ignored: readonly string[] = [],
  ): Block {
    const { target, place, namespaceDependencies } = this.options;
    return new Block(
      this.scope,
      id,
      type,
      () => {
        const { name, namespace } = place();
        return {
          provider: target.providerAddress,
          dependsOn: namespaceDependencies(),
          arguments: { metadata: { generate_name: `${name}-`, namespace, labels: this.labels }, ...settings(place()) },
          lifecycle: { ignore_changes: [GENERATED_NAME, ...ignored] },
        };
      },
      MOVED_FROM_PATH,
    );
  }

  private addNetworkPolicy(): Block[] {
    const { labels } = this;
    const { policyNamespace } = this.options;
    if (policyNamespace === undefined) return [];
    const policy = this.addObject("Policy", "kubernetes_network_policy_v1", ({ name, namespace }) => {
      const from = {
        namespace_selector: { match_labels: { "kubernetes.io/metadata.name": namespace } },
        pod_selector: { match_labels: labels },
      };
      return {
        metadata: { generate_name: concat(name, "-"), namespace: policyNamespace, labels },
        spec: {
          pod_selector: { match_labels: ROUTER_LABELS },
          policy_types: ["Ingress"],
          ingress: { from, ports: { port: String(INTERNAL_ROUTER_PORT), protocol: "TCP" } },
        },
      };
    });
    return [policy];
  }
}
