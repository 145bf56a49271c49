/** A Tenant's namespace, and the check that Fission serves it. */
import type { Construct } from "constructs";
import { API_VERSION } from "../../fission/kinds";
import { MANAGED_BY_ANNOTATION } from "../../fission/labels";
import { Block, type Body, DataBlock } from "../block";
import { StackDescriber } from "../describer";
import { concat, digest, type Expression, hcl } from "../expression";
import type { ITerraformDependable } from "../framework";
import { MOVED_FROM_PATH } from "../migrations/addresses";
import { addStep, stampOf, type Step } from "../steps/provisioner";
import type { Target } from "../target";

export interface NamespaceOptions {
  readonly target: Target;
  readonly name: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly deleteOnDestroy: boolean;
  readonly dependsOn: readonly ITerraformDependable[];
}

export function addNamespace(scope: Construct, options: NamespaceOptions): Block {
  const { target, name, labels, annotations, dependsOn } = options;
  const existing = new DataBlock(scope, "Existing", "kubernetes_namespace_v1", () => ({
    provider: target.providerAddress,
    arguments: { metadata: { name } },
  }));
  const metadata = existing.at(".metadata[0]");

  StackDescriber.of(target.stack).addNamespace(() => name, true);

  const owned = (): Body => {
    const provider = target.providerAddress;
    const for_each = hcl`can(coalesce(${metadata}.uid)) ? toset([${name}]) : toset([])`;
    return {
      provider,
      dependsOn,
      arguments: { metadata: { name, labels, annotations } },
      companions: { import: [{ for_each, to: namespace.address, id: name, provider }] },
    };
  };
  // The provider deletes whatever it creates, so a namespace that outlives the stack is made by a step.
  const kept = (): Step<"namespace"> => ({
    dependsOn,
    trigger: [digest([name, labels, annotations], 16), stampOf(metadata)],
    input: { name, labels, annotations, stamp: hcl`self.triggers_replace[1]` },
    whenUnable: "fail",
    // Turning `deleteOnDestroy` off must not be what deletes it.
    companions: { removed: namespace.forgetting("kubernetes_namespace_v1") },
  });
  const namespace: Block = options.deleteOnDestroy
    ? new Block(scope, "Namespace", "kubernetes_namespace_v1", owned, MOVED_FROM_PATH)
    : addStep(scope, "Namespace", { name: "namespace", target, describe: kept, ...MOVED_FROM_PATH });
  return namespace;
}

export interface ServedCheckOptions {
  readonly target: Target;
  readonly name: string;
  readonly fissionNamespace: string;
  readonly hasTenancyModes: boolean;
  readonly namespace: Block;
}

/** Fission ignores objects in a namespace that it does not serve, so without this a deploy would only time out. */
export function addServedCheck(scope: Construct, options: ServedCheckOptions): Block {
  const { target, name, fissionNamespace, hasTenancyModes } = options;
  const executors = new DataBlock(scope, "Executor", "kubernetes_resources", () => ({
    provider: target.providerAddress,
    // Helm needs the namespace to exist before it can add it.
    dependsOn: [options.namespace],
    arguments: {
      api_version: "apps/v1",
      kind: "Deployment",
      namespace: fissionNamespace,
      label_selector: "svc=executor",
    },
  }));
  const variables = executors.at(".objects[0].spec.template.spec.containers[0].env");
  const setting = (key: string): object =>
    hcl`try(coalesce(one([for v in ${variables} : v.value if v.name == ${key}])), "")`;
  const isListed = hcl`contains(split(",", ${setting("FISSION_RESOURCE_NAMESPACES")}), ${name})`;
  const isDynamic = hcl`contains(["dynamic", "cluster"], ${setting("FISSION_TENANCY_MODE")})`;
  const fix = `Add it to additionalFissionNamespaces${hasTenancyModes ? ", or set tenancy.mode to dynamic," : ""}`;
  return new Block(
    scope,
    "Served",
    "terraform_data",
    () => ({
      arguments: {},
      dependsOn: [options.namespace],
      lifecycle: {
        precondition: [
          {
            condition: hasTenancyModes ? hcl`${isListed} || ${isDynamic}` : isListed,
            error_message: concat(
              `${scope.node.path}: the Fission in namespace ${fissionNamespace} does not serve the namespace ${name}. `,
              `${fix} in the values of Fission's Helm release, upgrade the release, and deploy again.`,
            ),
          },
        ],
      },
    }),
    MOVED_FROM_PATH,
  );
}

/** Whether Fission's own controller has made the namespace's FissionTenant, as it does in `cluster` tenancy. */
export function isOnboarded(scope: Construct, target: Target, name: string): Expression {
  const tenants = new DataBlock(scope, "Onboarded", "kubernetes_resources", () => ({
    provider: target.providerAddress,
    arguments: { api_version: API_VERSION, kind: "FissionTenant", field_selector: `metadata.name=${name}` },
  }));
  return hcl`can(coalesce(${tenants.at(".objects[0].metadata.annotations")}[${MANAGED_BY_ANNOTATION}]))`;
}
