import { NamespaceV1 } from "@cdktf/provider-kubernetes/lib/namespace-v1";
import { SecretV1 } from "@cdktf/provider-kubernetes/lib/secret-v1";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { emptyDescription } from "../../src/contracts/stack-description";
import { assumedNamespaces } from "../../src/local/dev/namespaces";
import { redirect, withoutAmbientSettings } from "../../src/local/dev/redirect";
import { APPLIERS } from "../support/project";
import { functionIn, PYTHON_CODE, synthesized } from "../support/synth";

function rewrite(config: object, allowed: string[] = [], description = emptyDescription("app")): any {
  const redirection = {
    kubeconfigPath: "/local",
    stackNames: ["app", "base"],
    stateFileOf: (name: string) => `/state/${name}`,
    allowed,
  };
  return JSON.parse(JSON.stringify(redirect({ name: "app", directory: "", config, description }, redirection)));
}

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

test.each(APPLIERS)("points every step of a real stack at the local cluster, with the %s applier", (applier) => {
  const { config, description } = synthesized({ applier }, (stack) => {
    new fission.Tenant(stack, "tenant");
    functionIn(stack, "fn", { build: true }).addRoute("/a");
  });
  expect(JSON.stringify(config)).toContain("/nonexistent/kubeconfig");
  expect(JSON.stringify(rewrite(config, [], description))).not.toContain("/nonexistent/kubeconfig");
});

test("refuses a provisioner that was added to one of the library's steps, or that only looks like one", () => {
  const { config, description } = synthesized({}, (stack) => void functionIn(stack));
  const [, name] = description.steps.find(({ step }) => step === "serve")!.address.split(".");
  const steps = config.resource.terraform_data;
  steps.lookalike = structuredClone(steps[name]);
  steps[name].provisioner.push({ "local-exec": { command: "anything" } });
  expect(() => rewrite(config, [], description)).toThrow(
    `through the provisioner of terraform_data.${name}, the provisioner of terraform_data.lookalike.`,
  );
});

test.each(APPLIERS)("finds the namespaces that a stack uses and does not create, with the %s applier", (applier) => {
  const stack = synthesized({ applier }, (stack) => {
    const runtime = fission.Runtime.PYTHON;
    new NamespaceV1(stack, "owned", { metadata: { name: "owned" } });
    new fission.Environment(stack, "in-owned", { runtime, namespace: "owned" });
    new fission.Environment(stack, "in-tenant", { runtime, namespace: new fission.Tenant(stack, "tenant") });
    const environment = new fission.Environment(stack, "in-shop", { runtime, namespace: "shop" });
    new fission.Job(stack, "job", { environment, code: PYTHON_CODE, namespace: "shop", driverNamespace: "drivers" });
    new SecretV1(stack, "secret", { metadata: { name: "keys", namespace: "typed" } });
    stack.addOverride("resource.kubectl_manifest.text", { yaml_body: "metadata:\n  namespace: yaml\n" });
    stack.addOverride("resource.helm_release.db", { namespace: "helm" });
  });
  expect(assumedNamespaces([stack]).sort()).toEqual(["drivers", "helm", "shop", "typed", "yaml"]);
});
