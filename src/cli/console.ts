import type { Command } from "commander";
import {
  integerBetween,
  openSession,
  prometheusOption,
  routerUrlOption,
  withClusterOptions,
  type ClusterFlags,
} from "./cluster-options";
import { note, print } from "./output";

export function register(program: Command): void {
  const command = program
    .command("console")
    .description("serve a web console for a namespace, on this computer only")
    .option("--port <port>", "port on 127.0.0.1 (default: any free one)", integerBetween(0, 65_535))
    .addOption(routerUrlOption())
    .addOption(prometheusOption());
  withClusterOptions(command).action(serve);
}

async function serve(flags: ClusterFlags & { port?: number; prometheus?: string }): Promise<void> {
  const { startConsole } = await import("../console/server.js");
  const session = await openSession(flags);
  // A cluster that cannot be read is better reported here than in the browser.
  await session.cluster.listMetadata("Function", { namespace: session.namespace });
  const { url } = await startConsole({ ...session, port: flags.port, prometheusUrl: flags.prometheus });
  note(`Console for namespace "${session.namespace}". Keep the URL to yourself. Press Ctrl-C to stop.`);
  print(url);
}
