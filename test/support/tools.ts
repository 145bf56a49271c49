import { finished, type Run, startCli } from "../cli/run-cli";
import type { Fixture } from "../local/fixture";

export function startTool({ cluster }: Fixture, ...args: string[]): Run {
  return startCli(args, { KUBE_CONFIG_PATH: cluster.kubeconfigPath });
}

/** All that a command of the built command line prints about the fixture's cluster. */
export async function tool(fixture: Fixture, ...args: string[]): Promise<string> {
  const { stdout, stderr } = await finished(startTool(fixture, ...args));
  return stdout + stderr;
}
