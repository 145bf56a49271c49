/** The account with which a stack's starters create runs in one namespace. It may do nothing else. */
import { Construct } from "constructs";
import { API_GROUP, KINDS } from "../../fission/kinds";
import { addressBy } from "../addresses";
import { Block, type Body } from "../block";
import { digest, isDynamic, type Text } from "../expression";
import type { ITerraformDependable } from "../framework";
import { GENERATED_NAME } from "../migrations/addresses";
import type { Target } from "../target";

export interface RunAccount {
  /** The Secret with its token. Fission lets no pod choose an account. */
  readonly secret: Text;
  readonly resources: readonly Block[];
}

interface Place {
  readonly name: string;
  readonly namespace: string;
  readonly dependsOn: () => readonly ITerraformDependable[];
}

/** The names are generated, so that what a killed apply has left cannot be in the way. */
export function addRunAccount(owner: Construct, target: Target, { name, namespace, dependsOn }: Place): RunAccount {
  const scope = new Construct(owner, "Runs");
  // It outlives the Workflow that it was made for.
  if (!isDynamic(namespace)) addressBy(scope, () => `runs_${digest([target.alias, namespace], 8) as string}`);
  const add = (
    id: string,
    type: string,
    settings: Body["arguments"],
    ignored: readonly string[] = [],
    annotations?: object,
  ): Block =>
    new Block(scope, id, type, () => ({
      provider: target.providerAddress,
      dependsOn: dependsOn(),
      arguments: { metadata: { generate_name: `${name}-`, namespace, annotations }, ...settings },
      lifecycle: { ignore_changes: [GENERATED_NAME, ...ignored] },
    }));
  const nameOf = (block: Block): Text => block.at(".metadata[0].name");
  const rule = { api_groups: [API_GROUP], resources: [KINDS.WorkflowRun.plural], verbs: ["create"] };
  const role = add("Role", "kubernetes_role_v1", { rule });
  // OpenShift adds pull secrets to every account.
  const account = add("Account", "kubernetes_service_account_v1", {}, ["image_pull_secret", "secret"]);
  const binding = add("Binding", "kubernetes_role_binding_v1", {
    role_ref: { api_group: "rbac.authorization.k8s.io", kind: "Role", name: nameOf(role) },
    subject: { kind: "ServiceAccount", name: nameOf(account), namespace },
  });
  const token = add("Token", "kubernetes_secret_v1", { type: "kubernetes.io/service-account-token" }, [], {
    "kubernetes.io/service-account.name": nameOf(account),
  });
  return { secret: nameOf(token), resources: [binding, token] };
}
