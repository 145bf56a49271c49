import path from "node:path";
import { runInForeground } from "../../base/processes";
import type { LocalCluster } from "../cluster";
import { Deployer, type DeployerOptions } from "./deployer";
import { runVariables } from "./run-variables";

/** `dev --run`: deploys, runs a shell command against the cluster, and returns its exit code. */
export async function runOnce(cluster: LocalCluster, command: string, options: DeployerOptions): Promise<number> {
  const { project, signal, log, warn } = options;
  const deployer = new Deployer(cluster, options);
  log("Deploying");
  const deployed = await deployer.apply(await deployer.prepare(() => {}));
  const variables = await runVariables(cluster, deployed, warn);
  signal.throwIfAborted();
  log(`Running the command with ${["FISSION_ROUTER_URL", ...Object.keys(variables)].join(", ")}`);
  const env = {
    ...deployer.env,
    ...variables,
    KUBECONFIG: cluster.kubeconfigPath,
    PATH: [path.join(project, "node_modules", ".bin"), deployer.env.PATH].join(path.delimiter),
  };
  const code = await runInForeground(command, { cwd: project, env, signal });
  signal.throwIfAborted();
  return code;
}
