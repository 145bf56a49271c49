import os from "node:os";
import path from "node:path";

/** The kubernetes provider's settings that choose a cluster, and the variables for them. */
export const CLUSTER_VARIABLES = {
  host: "KUBE_HOST",
  config_path: "KUBE_CONFIG_PATH",
  config_context: "KUBE_CTX",
  config_context_cluster: "KUBE_CTX_CLUSTER",
} as const;

export function expandHome(file: string): string {
  return file.replace(/^~(?=[/\\])/, () => os.homedir());
}

/**
 * The provider prefers a variable for its manifests, and the setting for its other resources.
 * So where the two differ, one stack would be split over two clusters. This says where they do.
 */
export function splitClusterProblem(
  settings: Readonly<Record<string, unknown>>,
  environment: NodeJS.ProcessEnv,
): string | undefined {
  for (const [key, variable] of Object.entries(CLUSTER_VARIABLES)) {
    const [setting, override] = [settings[key], environment[variable]];
    const canonical = (value: string): string => (key === "config_path" ? path.resolve(expandHome(value)) : value);
    if (typeof setting !== "string" || !setting || !override || canonical(setting) === canonical(override)) continue;
    return (
      `${variable} is "${override}" and the kubernetes provider's ${key} is "${setting}". The provider follows the ` +
      `first for Fission's objects and the second for the rest, which may be two clusters. Unset ${variable}, or make them agree.`
    );
  }
  return undefined;
}
