import { existsSync, readFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Cluster, User } from "@kubernetes/client-node";
import { messageOf, UserError } from "../../base/user-error";
import { expandHome } from "../../contracts/provider-overrides";
import { KubeConfig } from "./client-library";
import type { PluginConfig } from "./credential-plugin";

export interface KubeconfigOptions {
  /** @default KUBE_CONFIG_PATH, then KUBECONFIG, then ~/.kube/config, then the pod's service account */
  readonly kubeconfig?: string;
  /** @default the kubeconfig's current context */
  readonly context?: string;
}

export function loadKubeconfig(options: KubeconfigOptions): KubeConfig {
  const config = new KubeConfig();
  const files = kubeconfigFiles(options.kubeconfig);
  if (files.length > 0) {
    // As with kubectl, the first file to define a name wins; lookups take the first match.
    const parts = files.map(readKubeconfig);
    config.loadFromOptions({
      // The client library allows plain HTTP, as to `kubectl proxy`, only with this flag.
      clusters: parts
        .flatMap((part) => part.clusters)
        .map((cluster) => (cluster.server.startsWith("http:") ? { ...cluster, skipTLSVerify: true } : cluster)),
      users: parts.flatMap((part) => part.users),
      contexts: parts.flatMap((part) => part.contexts),
      currentContext: parts.find((part) => part.currentContext)?.currentContext,
    });
  } else if (process.env.KUBERNETES_SERVICE_HOST) {
    config.loadFromCluster();
  } else {
    throw new UserError(
      "No kubeconfig found. Pass --kubeconfig, set KUBECONFIG, or start a local cluster with `cdktf-fission local start`.",
    );
  }
  selectContext(config, options.context ?? config.currentContext);
  return config;
}

function kubeconfigFiles(chosen: string | undefined): string[] {
  // Terraform's provider expands a leading tilde in its settings.
  const named = chosen || process.env.KUBE_CONFIG_PATH;
  if (named) return [expandHome(named)];
  const listed = process.env.KUBECONFIG?.split(path.delimiter) ?? [];
  const candidates = listed.some(Boolean) ? listed : [path.join(os.homedir(), ".kube", "config")];
  return candidates.filter((file) => existsSync(file));
}

export function readKubeconfig(file: string): KubeConfig {
  if (!existsSync(file)) throw new UserError(`The kubeconfig ${file} does not exist. Pass another with --kubeconfig.`);
  const config = new KubeConfig();
  try {
    config.loadFromFile(file);
  } catch (error) {
    if (error instanceof TypeError && /^(\s|#.*|---)*$/.test(readFileSync(file, "utf8")))
      throw new UserError(`The kubeconfig ${file} is empty. Write it again or pass another with --kubeconfig.`);
    // A YAML error goes on to quote the file, credentials included.
    const [cause] = messageOf(error).split("\n");
    throw new UserError(`Cannot read the kubeconfig ${file}: ${cause}. Repair it or pass another with --kubeconfig.`);
  }
  config.users = config.users.map((user) => withPluginBeside(file, user));
  return config;
}

/** As with kubectl, a plugin's relative path starts at the kubeconfig's folder, if the plugin is there. */
function withPluginBeside(file: string, user: User): User {
  const plugin = user.exec as PluginConfig | null | undefined;
  if (!plugin?.command || path.basename(plugin.command) === plugin.command) return user;
  const command = path.resolve(path.dirname(file), plugin.command);
  return existsSync(command) ? { ...user, exec: { ...plugin, command } } : user;
}

/** A copy of `config` in which every cluster and user has these settings. */
export function withOverrides(config: KubeConfig, cluster: Partial<Cluster>, user: Partial<User>): KubeConfig {
  const copy = new KubeConfig();
  copy.loadFromOptions({
    clusters: config.clusters.map((each) => ({ ...each, ...cluster })),
    users: config.users.map((each) => ({ ...each, ...user })),
    contexts: config.contexts,
    currentContext: config.currentContext,
  });
  return copy;
}

function selectContext(config: KubeConfig, name: string | undefined): void {
  const names = config.contexts.map((context) => context.name);
  if (!name || !names.includes(name)) {
    const cause = name ? `has no context "${name}"` : "has no current context";
    const fix = names.length > 0 ? `Pass --context with one of: ${names.join(", ")}` : "Pass another with --kubeconfig";
    throw new UserError(`The kubeconfig ${cause}. ${fix}.`);
  }
  config.setCurrentContext(name);
}
