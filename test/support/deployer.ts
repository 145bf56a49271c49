import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { load, loadAll } from "js-yaml";
import { packageFile } from "../../src/base/package-file";
import { folder } from "./files";
import { request } from "./requests";
import type { Scenario } from "./scenario";

const RBAC = "/apis/rbac.authorization.k8s.io/v1";

interface Role {
  readonly kind: "Role" | "ClusterRole";
  readonly metadata: { readonly namespace?: string };
  readonly rules: readonly object[];
}

/** The kubeconfig of someone who may write Fission's objects and Secrets, and nothing else. */
export function leastDeployer(scenario: Scenario, name: string): Promise<string> {
  return deployerWith(scenario, name, [
    {
      kind: "Role",
      metadata: { namespace: "default" },
      rules: [
        { apiGroups: ["fission.io"], resources: ["*"], verbs: ["*"] },
        { apiGroups: [""], resources: ["secrets"], verbs: ["*"] },
      ],
    },
    {
      kind: "ClusterRole",
      metadata: {},
      rules: [{ apiGroups: ["apiextensions.k8s.io"], resources: ["customresourcedefinitions"], verbs: ["list"] }],
    },
  ]);
}

/** The kubeconfig of someone with the roles that the manual gives a pipeline, or gave it at `commit`, but for the line that names `without`. */
export function documentedDeployer(
  scenario: Scenario,
  name: string,
  without?: string,
  commit?: string,
): Promise<string> {
  const page = "doc/pipelines.md";
  const manual = commit
    ? execFileSync("git", ["show", `${commit}:${page}`], { cwd: packageFile("."), encoding: "utf8" })
    : fs.readFileSync(packageFile(page), "utf8");
  const [, roles] = /```yaml\n(apiVersion: rbac.*?)```/s.exec(manual)!;
  const lines = roles.split("\n").filter((line) => !without || !line.includes(without));
  return deployerWith(scenario, name, loadAll(lines.join("\n")) as Role[]);
}

export async function deployerWith({ api, cluster }: Scenario, name: string, roles: readonly Role[]): Promise<string> {
  const account = { name, namespace: "default" };
  await api.create("ServiceAccount", { metadata: account });
  for (const { kind, metadata, rules } of roles) {
    const place = metadata.namespace ? `${RBAC}/namespaces/${metadata.namespace}` : RBAC;
    await request(api, "POST", `${place}/${kind.toLowerCase()}s`, { metadata: { name }, rules });
    await request(api, "POST", `${place}/${kind.toLowerCase()}bindings`, {
      metadata: { name },
      roleRef: { kind, name },
      subjects: [{ kind: "ServiceAccount", ...account }],
    });
  }
  const tokens = `/api/v1/namespaces/default/serviceaccounts/${name}/token`;
  const { token } = (await request(api, "POST", tokens, { spec: {} })).status;
  const config = load(fs.readFileSync(cluster.kubeconfigPath, "utf8")) as any;
  for (const entry of config.users) entry.user = { token };
  return path.join(folder({ kubeconfig: JSON.stringify(config) }), "kubeconfig");
}
