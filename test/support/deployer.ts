import fs from "node:fs";
import path from "node:path";
import { load } from "js-yaml";
import { folder } from "./files";
import type { Scenario } from "./scenario";
import { request } from "./requests";

const RBAC = "/apis/rbac.authorization.k8s.io/v1";

/** The kubeconfig of someone who may write Fission's objects and Secrets, and nothing else. */
export async function leastDeployer({ api, cluster }: Scenario, name: string): Promise<string> {
  const metadata = { name, namespace: "default" };
  await api.create("ServiceAccount", { metadata });
  const grant = async (kind: string, place: string, rules: object[]) => {
    await request(api, "POST", `${place}/${kind.toLowerCase()}s`, { metadata: { name }, rules });
    await request(api, "POST", `${place}/${kind.toLowerCase()}bindings`, {
      metadata: { name },
      roleRef: { kind, name },
      subjects: [{ kind: "ServiceAccount", ...metadata }],
    });
  };
  await grant("Role", `${RBAC}/namespaces/default`, [
    { apiGroups: ["fission.io"], resources: ["*"], verbs: ["*"] },
    { apiGroups: [""], resources: ["secrets"], verbs: ["*"] },
  ]);
  await grant("ClusterRole", RBAC, [
    { apiGroups: ["apiextensions.k8s.io"], resources: ["customresourcedefinitions"], verbs: ["list"] },
  ]);
  const tokens = `/api/v1/namespaces/default/serviceaccounts/${name}/token`;
  const { token } = (await request(api, "POST", tokens, { spec: {} })).status;
  const config = load(fs.readFileSync(cluster.kubeconfigPath, "utf8")) as any;
  for (const entry of config.users) entry.user = { token };
  return path.join(folder({ kubeconfig: JSON.stringify(config) }), "kubeconfig");
}
