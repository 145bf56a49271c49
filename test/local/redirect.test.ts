import { expect, test } from "vitest";
import { redirect, withoutAmbientSettings } from "../../src/local/dev/redirect";
import { assumedNamespaces } from "../../src/local/dev/terraform-config";

const rewrite = (config: object, allowed: string[] = []): any =>
  JSON.parse(
    JSON.stringify(
      redirect("app", config, {
        kubeconfigPath: "/local",
        stackNames: ["app", "base"],
        stateFileOf: (name) => `/state/${name}`,
        allowed,
      }),
    ),
  );

test("replaces every connection, whatever the provider's local name, and the cloud block", () => {
  const config = rewrite({
    terraform: {
      cloud: { organization: "acme" },
      required_providers: { k8s: { source: "hashicorp/kubernetes", version: "~> 2.30" }, aws: {} },
    },
    provider: { k8s: [{ alias: "second", host: "https://prod.test", exec: { command: "login" } }], aws: [{}] },
    resource: { kubernetes_secret_v1: { token: { provider: "k8s.second" } } },
    import: [{ to: "kubernetes_secret_v1.token", id: "default/token" }],
    removed: [{ from: "kubernetes_secret_v1.old" }],
  });
  expect(config).toEqual({
    terraform: {
      backend: { local: { path: "/state/app" } },
      required_providers: { k8s: { source: "hashicorp/kubernetes", version: "2.38.0" } },
    },
    provider: { k8s: [{ config_path: "/local" }, { alias: "second", config_path: "/local" }] },
    resource: { kubernetes_secret_v1: { token: { provider: "k8s.second" } } },
  });
});

test.each([
  ["random", "random_password.db", { resource: { random_password: { db: {} } } }],
  ["aws", "data.aws_region.here", { data: { aws_region: { here: {} } } }],
  ["google", "kubernetes_thing.disguised", { resource: { kubernetes_thing: { disguised: { provider: "google" } } } }],
  ["module", "module.network", { module: { network: { source: "./network" } } }],
  [
    "terraform_remote_state",
    "data.terraform_remote_state.prod",
    { data: { terraform_remote_state: { prod: { backend: "s3" } } } },
  ],
  [
    "provisioner",
    "the provisioner of terraform_data.run",
    { resource: { terraform_data: { run: { provisioner: { "local-exec": {} } } } } },
  ],
])("refuses %s until it is allowed", (permission, what, config) => {
  expect(() => rewrite(config)).toThrow(`through ${what}. To apply these for real, pass --allow ${permission}.`);
  expect(rewrite(config, [permission])).toMatchObject(config);
});

test("an allowed Helm release still goes to the local cluster", () => {
  const config = {
    provider: { helm: [{ kubernetes: { host: "https://prod.test" } }] },
    resource: { helm_release: { db: {} } },
  };
  expect(rewrite(config, ["helm"]).provider).toEqual({ helm: [{ kubernetes: { config_path: "/local" } }] });
});

test("drops the variables that name a cluster or a backend", () => {
  const env = {
    KUBECONFIG: "a",
    KUBE_CTX: "b",
    KUBERNETES_SERVICE_HOST: "c",
    TF_WORKSPACE: "d",
    FISSION_STORAGESVC_URL: "e",
    PATH: "f",
  };
  expect(withoutAmbientSettings(env)).toEqual({ PATH: "f" });
});

test("finds the namespaces that a stack uses and does not create", () => {
  const resource = {
    kubernetes_manifest: {
      a: { manifest: { metadata: { namespace: "plain" } } },
      b: { manifest: { metadata: { namespace: "owned" } } },
    },
    kubectl_manifest: {
      c: { yaml_body: '${yamlencode({"metadata" = {"namespace" = "encoded"}})}' },
      d: { yaml_body: "metadata:\n  namespace: yaml\n" },
    },
    kubernetes_namespace_v1: { e: { metadata: { name: "owned" } } },
  };
  expect(assumedNamespaces([{ resource }])).toEqual(["plain", "encoded", "yaml"]);
});
