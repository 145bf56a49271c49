/** Reaches the cluster that a kubernetes provider names, by that provider's rules and never by kubectl's. */
import path from "node:path";
import { KubeConfig } from "@kubernetes/client-node";
import { UserError } from "../base/user-error";
import { readKubeconfig } from "../cluster/api/kubeconfig";
import { CLUSTER_VARIABLES, expandHome, splitClusterProblem } from "../contracts/provider-overrides";

const VARIABLES = {
  ...CLUSTER_VARIABLES,
  username: "KUBE_USER",
  password: "KUBE_PASSWORD",
  token: "KUBE_TOKEN",
  insecure: "KUBE_INSECURE",
  tls_server_name: "KUBE_TLS_SERVER_NAME",
  proxy_url: "KUBE_PROXY_URL",
  client_certificate: "KUBE_CLIENT_CERT_DATA",
  client_key: "KUBE_CLIENT_KEY_DATA",
  cluster_ca_certificate: "KUBE_CLUSTER_CA_CERT_DATA",
  config_context_auth_info: "KUBE_CTX_AUTH_INFO",
} as const;

interface Exec {
  readonly api_version: string;
  readonly command: string;
  readonly args?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}

/** The provider's arguments. */
export type Connection = { readonly [Key in keyof typeof VARIABLES]?: string | boolean | null } & {
  readonly config_paths?: readonly string[] | null;
  readonly exec?: Exec | readonly Exec[] | null;
};

function withoutUnset(object: object): object {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));
}

export function kubeConfigOf(connection: Connection, environment: NodeJS.ProcessEnv): KubeConfig {
  const problem = splitClusterProblem(connection, environment);
  if (problem) throw new UserError(problem);
  const setting = (key: keyof typeof VARIABLES): string | undefined =>
    String(connection[key] ?? environment[VARIABLES[key]] ?? "") || undefined;
  const pem = (key: keyof typeof VARIABLES): string | undefined => setting(key) && btoa(setting(key) ?? "");

  const listed = connection.config_paths?.length
    ? connection.config_paths
    : environment.KUBE_CONFIG_PATHS?.split(path.delimiter);
  const single = setting("config_path");
  const files = (single ? [single] : (listed ?? [])).filter(Boolean);
  const parts = files.map((file) => readKubeconfig(expandHome(file)));

  const host = setting("host");
  if (files.length === 0 && !host && environment.KUBERNETES_SERVICE_HOST) {
    const inCluster = new KubeConfig();
    inCluster.loadFromCluster();
    parts.push(inCluster);
  }
  const named = <T extends { name: string }>(list: T[], name?: string): T | undefined =>
    list.find((item) => item.name === name);
  const contextName = setting("config_context") ?? parts.find((part) => part.currentContext)?.currentContext;
  const context = named(
    parts.flatMap((part) => part.contexts),
    contextName,
  );
  const cluster = named(
    parts.flatMap((part) => part.clusters),
    setting("config_context_cluster") ?? context?.cluster,
  );
  const user = named(
    parts.flatMap((part) => part.users),
    setting("config_context_auth_info") ?? context?.user,
  );

  const server = host ? (host.includes("://") ? host : `https://${host}`) : cluster?.server;
  if (!server) throw new UserError("The stack's kubernetes provider names no cluster. Set its configPath or host.");
  const [exec] = [connection.exec ?? []].flat();
  const clusterOverrides = {
    server,
    caData: pem("cluster_ca_certificate"),
    skipTLSVerify: ["true", "1"].includes(setting("insecure") ?? "") || undefined,
    tlsServerName: setting("tls_server_name"),
    proxyUrl: setting("proxy_url"),
  };
  const userOverrides = {
    username: setting("username"),
    password: setting("password"),
    token: setting("token"),
    certData: pem("client_certificate"),
    keyData: pem("client_key"),
    exec: exec && {
      apiVersion: exec.api_version,
      command: exec.command,
      args: exec.args,
      env: Object.entries(exec.env ?? {}).map(([name, value]) => ({ name, value })),
    },
  };

  const name = contextName ?? "provider";
  const config = new KubeConfig();
  config.loadFromOptions({
    // The client allows plain HTTP, as to `kubectl proxy`, only with this flag.
    clusters: [{ skipTLSVerify: server.startsWith("http:"), ...cluster, ...withoutUnset(clusterOverrides), name }],
    users: [{ ...user, ...withoutUnset(userOverrides), name }],
    contexts: [{ name, cluster: name, user: name }],
    currentContext: name,
  });
  return config;
}
