import { type Command, Option } from "commander";
import { type ClusterFlags, locate, withClusterOptions } from "./cluster-options";
import { print, printable, warn, withProgress } from "./output";

export function skipHealthCheckOption(): Option {
  return new Option("--skip-health-check", "only load the code, and do not send it the function's healthCheck");
}

export function register(program: Command): void {
  const command = program
    .command("restart")
    .description("give functions new pods, checked first, as after a Secret has changed")
    .argument("<functions...>", "functions")
    .addOption(skipHealthCheckOption());
  withClusterOptions(command).action(async (given: string[], flags: ClusterFlags & { skipHealthCheck?: boolean }) => {
    const [{ restart }, { session, names }] = await Promise.all([
      import("../shipping/restart.js"),
      locate(flags, given),
    ]);
    await withProgress("Checking and restarting", () => restart(session, [...new Set(names)], { ...flags, warn }));
    for (const name of given) print(printable(`${name} has no pod from before the restart.`));
  });
}
