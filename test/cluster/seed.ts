/** Objects that the tests of the command line, the console and the cluster client share. */
import { readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { KubeConfig } from "@kubernetes/client-node";
import { connect } from "../../src/cluster/api/client";
import type { Session } from "../../src/cluster/session";
import { LABELS } from "../../src/fission/labels";
import { encodeRecord, type JobRecord } from "../../src/job/record";
import { answering, ref, type Fixture } from "../local/fixture";
import { request } from "../support/requests";

export function sessionOf(fixture: Fixture, namespace = "default"): Session {
  return { cluster: connect({ kubeconfig: fixture.cluster.kubeconfigPath }), namespace, fissionNamespace: "fission" };
}

/** Logs a line and answers with what it received. `?status=` sets the status. */
export const ECHO = {
  "main.js": `module.exports = async ({ request }) => {
  console.log("called " + request.url);
  const { method, url, headers, body } = request;
  return { status: Number(request.query.status ?? 200), body: { method, url, tag: headers["x-tag"], body } };
};
`,
};

/** A Job as the construct leaves it: a private Function with no route, and a record. */
export async function seedJob(fixture: Fixture, name: string, record: JobRecord): Promise<void> {
  const privateName = `${name}-1a2b`;
  await fixture.deploy(privateName, { files: answering('"job ran"') });
  await fixture.api.delete("HTTPTrigger", ref(privateName));
  await fixture.api.patch("Function", ref(privateName), { metadata: { labels: { [LABELS.job]: name } } });
  const labels = { [LABELS.job]: name, [LABELS.jobNamespace]: "default" };
  await fixture.api.create("Secret", { metadata: { ...ref(`${name}-record`), labels }, data: encodeRecord(record) });
}

export async function seedSchedule(fixture: Fixture, name: string, fn: string): Promise<void> {
  const spec = { cron: "0 3 1 1 *", functionref: { type: "name" as const, name: fn } };
  await fixture.api.apply("TimeTrigger", { metadata: ref(name), spec });
}

/** A function whose build prints `message` and fails, at once. */
export async function seedFailedBuild(fixture: Fixture, name: string, message: string): Promise<void> {
  const files = { "build.sh": { script: `#!/bin/sh\necho '${message}'\nexit 1\n` }, "main.js": "// unbuilt\n" };
  await fixture.serve(name, { files, build: true, package: { buildcmd: "./build.sh" } });
}

/** Writes a copy of the cluster's kubeconfig with another token. */
export async function kubeconfigWithToken(fixture: Fixture, name: string, token: string): Promise<string> {
  const config = new KubeConfig();
  config.loadFromString(await readFile(fixture.cluster.kubeconfigPath, "utf8"));
  config.users = config.users.map((user) => ({ name: user.name, token }));
  const file = path.join(fixture.directory, `${name}.kubeconfig`);
  await writeFile(file, config.exportConfig());
  return file;
}

/** A kubeconfig for a new service account that has only these rules, in every namespace. */
export async function kubeconfigWithRules(fixture: Fixture, name: string, rules: object[]): Promise<string> {
  const post = (url: string, body: object) => request(fixture.api, "POST", url, body);
  const accounts = "/api/v1/namespaces/default/serviceaccounts";
  const rbac = "/apis/rbac.authorization.k8s.io/v1";
  await post(accounts, { metadata: { name } });
  await post(`${rbac}/clusterroles`, { metadata: { name }, rules });
  await post(`${rbac}/clusterrolebindings`, {
    metadata: { name },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name },
    subjects: [{ kind: "ServiceAccount", ...ref(name) }],
  });
  const { status } = await post(`${accounts}/${name}/token`, { spec: {} });
  return kubeconfigWithToken(fixture, name, status.token);
}
