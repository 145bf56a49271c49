import path from "node:path";
import { expect, test } from "vitest";
import { kubeConfigOf } from "../../src/provision/connection";
import { folder } from "../support/files";

const kubeconfig = (...names: string[]): string =>
  JSON.stringify({
    "current-context": names[0],
    clusters: names.map((name) => ({ name, cluster: { server: `https://${name}.invalid` } })),
    users: names.map((name) => ({ name, user: { token: `${name}-token` } })),
    contexts: names.map((name) => ({ name, context: { cluster: name, user: name } })),
  });
const directory = folder({ main: kubeconfig("staging", "production"), other: kubeconfig("other") });
const [main, other] = ["main", "other"].map((name) => path.join(directory, name));

test.each<[string, object, object, string, string]>([
  ["its file, whatever KUBECONFIG says", { config_path: main }, { KUBECONFIG: other }, "staging", "staging-token"],
  ["its context", { config_path: main, config_context: "production" }, {}, "production", "production-token"],
  ["its files", { config_paths: [other, main], config_context_auth_info: "staging" }, {}, "other", "staging-token"],
  ["its variables", {}, { KUBE_CONFIG_PATH: main, KUBE_CTX: "production" }, "production", "production-token"],
  ["its host and token", { host: "direct.invalid", token: "given" }, { KUBECONFIG: other }, "direct", "given"],
])("a deploy step follows the provider: %s", (_what, connection, environment, host, token) => {
  const config = kubeConfigOf(connection, environment as NodeJS.ProcessEnv);
  expect([config.getCurrentCluster()?.server, config.getCurrentUser()?.token]).toEqual([
    `https://${host}.invalid`,
    token,
  ]);
});

test("a credential plugin and certificates carry over", () => {
  const exec = [{ api_version: "v1", command: "login", args: ["a"], env: { REGION: "x" } }];
  const config = kubeConfigOf({ host: "https://a.invalid", cluster_ca_certificate: "PEM", exec }, {});
  expect(config.getCurrentCluster()).toMatchObject({ caData: btoa("PEM"), skipTLSVerify: false });
  expect(config.getCurrentUser()?.exec).toEqual({
    apiVersion: "v1",
    command: "login",
    args: ["a"],
    env: [{ name: "REGION", value: "x" }],
  });
});

test.each<[string, object, object, RegExp]>([
  ["only KUBECONFIG", {}, { KUBECONFIG: main }, /names no cluster/],
  ["a context that is not in the file", { config_path: main, config_context: "typo" }, {}, /names no cluster/],
  [
    "a variable that contradicts the provider",
    { config_path: main },
    { KUBE_CONFIG_PATH: other },
    /may be two clusters/,
  ],
])("a deploy step guesses no cluster from %s", (_what, connection, environment, message) => {
  expect(() => kubeConfigOf(connection, environment as NodeJS.ProcessEnv)).toThrow(message);
});
