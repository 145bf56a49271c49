/** The steps around a Helm upgrade. The local cluster has no Deployment controller, so the tests play it, and Helm. */
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import type { Stored } from "../../src/cluster/api/objects";
import { awaitInstallation } from "../../src/provision/installed";
import { eventually, ref, useCluster } from "../local/fixture";
import { request } from "../support/requests";

const fixture = useCluster();
const REVISION = "deployment.kubernetes.io/revision";
const LONG_AGO = "2020-01-01T00:00:00Z";

/** A release of one Deployment, in a namespace of its own. */
async function releaseIn(namespace: string, container: object, replicas = 1) {
  const { api } = fixture;
  await api.create("Namespace", { metadata: { name: namespace } });
  await api.apply("ServiceAccount", { metadata: ref("default", namespace) });
  const labels = { svc: "part" };
  const template = { metadata: { labels }, spec: { containers: [{ name: "part", image: "part", ...container }] } };
  const spec = { replicas, selector: { matchLabels: labels }, template };
  const annotations = { "meta.helm.sh/release-name": "fission", [REVISION]: "2" };
  const deployment = await api.create("Deployment", { metadata: { ...ref("part", namespace), annotations }, spec });
  const under = (name: string, kind: string, { metadata }: Stored<"Deployment" | "ReplicaSet">) => ({
    ...ref(name, namespace),
    labels,
    ownerReferences: [{ apiVersion: "apps/v1", kind, name: metadata.name, uid: metadata.uid }],
  });
  const report = (status: object) => api.patch("Deployment", deployment.metadata, { status }, "status");
  // No later edit is then waited for.
  await report({ observedGeneration: 99, replicas, updatedReplicas: replicas, readyReplicas: 1, availableReplicas: 1 });
  return {
    report,
    read: async () => (await api.get("Deployment", deployment.metadata))!.spec!,
    addSet: (revision: string) => {
      const metadata = { ...under(`set-${revision}`, "Deployment", deployment), annotations: { [REVISION]: revision } };
      return api.create("ReplicaSet", { metadata, spec });
    },
    async addPod(name: string, set: Stored<"ReplicaSet">, startedAt?: string): Promise<void> {
      const { metadata } = await api.create("Pod", { metadata: under(name, "ReplicaSet", set), spec: template.spec });
      const state = startedAt ? { running: { startedAt } } : { waiting: { reason: "ContainerCreating" } };
      await api.patch("Pod", metadata, { status: { containerStatuses: [{ name: "part", state }] } }, "status");
    },
    step: (moment: "before" | "after", timeoutSeconds = 1) =>
      awaitInstallation(api, {
        path: "platform",
        release: "fission",
        fissionNamespace: namespace,
        timeoutSeconds,
        moment,
      }),
  };
}

const ELECTING = {
  env: [{ name: "LEADER_ELECTION_ENABLED", value: "true" }],
  readinessProbe: { httpGet: { path: "/readyz", port: 8888 } },
};

test("a standby has to run, and need not be ready", async () => {
  const release = await releaseIn("standby", ELECTING, 2);
  const set = await release.addSet("2");
  await release.addPod("leader", set, LONG_AGO);
  await expect(release.step("after")).rejects.toThrow("Fission's part was not ready");
  await release.addPod("standby", set, LONG_AGO);
  await expect(release.step("after", 30)).resolves.toBeUndefined();
});

test("pods may hold a lease in Fission's namespace for as long as they elect", async () => {
  const release = await releaseIn("leases", { env: ELECTING.env });
  const mayLead = async (): Promise<boolean> => {
    const resourceAttributes = {
      verb: "update",
      group: "coordination.k8s.io",
      resource: "leases",
      namespace: "leases",
    };
    const spec = { user: "system:serviceaccount:leases:default", resourceAttributes };
    return (await request(fixture.api, "POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })).status
      .allowed;
  };
  await release.step("after");
  await eventually(async () => expect(await mayLead()).toBe(true), 10_000);
  const template = { spec: { containers: [{ name: "part", image: "part" }] } };
  await fixture.api.patch("Deployment", ref("part", "leases"), { spec: { template } });
  await release.step("after");
  await eventually(async () => expect(await mayLead()).toBe(false), 10_000);
});

test("an upgrade ends the old leader, but only once a new pod stands by", async () => {
  const release = await releaseIn("handover", ELECTING);
  const [old, current] = [await release.addSet("1"), await release.addSet("2")];
  const sizes = async () =>
    (await fixture.api.list("ReplicaSet", { namespace: "handover" })).map(({ spec }) => spec?.replicas);
  await release.report({ replicas: 2 });
  await release.addPod("leader", old, LONG_AGO);
  await release.addPod("pulling", current);
  await expect(release.step("after")).rejects.toThrow("was not ready");
  expect(await sizes()).toEqual([1, 1]);

  await release.addPod("standby", current, LONG_AGO);
  const controller = eventually(async () => expect(await sizes()).toEqual([0, 1]), 20_000);
  await Promise.all([release.step("after", 30), controller.then(() => release.report({ replicas: 1 }))]);
});

const OWN_VALUES = { analytics: false, additionalFissionNamespaces: [], serviceMonitor: {}, podMonitor: {} };

async function authenticatedIn(namespace: string, values: object = OWN_VALUES) {
  const { api } = fixture;
  const env = [{ name: "AUTH_PASSWORD", valueFrom: { secretKeyRef: { name: "router", key: "password" } } }];
  const release = await releaseIn(namespace, { env });
  const set = await release.addSet("2");
  const metadata = ref("router", namespace);
  const draw = (word: string) =>
    api.put("Secret", { metadata, stringData: { username: word, password: word, jwtSigningKey: word } });
  const stored = async () =>
    Object.entries((await api.get("Secret", metadata))!.data!).map(([key, value]) => `${key}=${atob(value)}`);
  const record = (version: number, config: object) =>
    api.create("Secret", {
      metadata: {
        ...ref(`record-${version}`, namespace),
        labels: { owner: "helm", name: "fission", version: `${version}` },
      },
      stringData: { release: gzipSync(JSON.stringify({ config })).toString("base64") },
    });
  await record(9, values);
  await draw("first");
  await release.addPod("router", set, LONG_AGO);
  return { ...release, set, draw, record, stored };
}

test("the passwords outlast an upgrade that failed, and the router does not roll until they are back", async () => {
  const release = await authenticatedIn("retried");
  const before = await release.read();
  for (const attempt of ["second", "third"]) {
    await release.step("before");
    await release.draw(attempt);
  }
  expect((await release.read()).paused).toBe(true);
  await release.step("after");
  expect(await release.stored()).toEqual(["jwtSigningKey=first", "password=first", "username=third"]);
  expect(await release.read()).toEqual(before);
  expect((await fixture.api.listMetadata("Secret", { namespace: "retried" })).map(({ name }) => name)).toEqual([
    "record-9",
    "router",
  ]);
});

test("a signing key in the values wins, and a router that started on the drawn password is restarted", async () => {
  const release = await authenticatedIn("given");
  await release.step("before");
  await release.draw("second");
  await release.record(10, { ...OWN_VALUES, authentication: { jwtSigningKey: "second" } });
  await release.addPod("later", release.set, new Date().toISOString());
  await release.step("after");
  expect(await release.stored()).toEqual(["jwtSigningKey=second", "password=first", "username=second"]);
  expect((await release.read()).template.metadata?.annotations).toHaveProperty(["kubectl.kubernetes.io/restartedAt"]);
});

test("a release that was made by hand is not paused", async () => {
  const release = await authenticatedIn("foreign", { analytics: false });
  const before = await release.read();
  await release.step("before");
  expect(await release.read()).toEqual(before);
});
