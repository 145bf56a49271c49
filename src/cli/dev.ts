import path from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import type { RunningConsole } from "../console/server";
import { DEV_FOLDER, makePrivateFolder } from "../contracts/project-folder";
import { DEFAULTS } from "../fission/defaults";
import { routeUrl } from "../fission/events/routes";
import type { LocalCluster } from "../local/cluster";
import type { DeployerOptions } from "../local/dev/deployer";
import { integerBetween } from "./cluster-options";
import { EXIT } from "./exit-codes";
import { Release } from "../fission/releases";
import { type LocalFlags, withLocalOptions } from "./local-options";
import { formatTable, note, paint, print, printable, printError, warn } from "./output";
import { stoppingGently } from "./stopping";
import { collect, type VariableFlags, withVariableOptions } from "./variable-options";

interface Flags extends LocalFlags, VariableFlags {
  readonly allow?: string[];
  readonly apply?: string[];
  readonly inspect?: boolean | number;
  readonly run?: string;
}

const INSPECT_PORT = 9229;

function parseCommand(text: string): string {
  if (text.trim()) return text;
  throw new InvalidArgumentError('Give a command, as in --run "npm test".');
}

export function register(program: Command): void {
  const command = program
    .command("dev")
    .description("deploy the app in this folder to a local cluster, and serve each edit as it is saved")
    .argument("[stacks...]", "deploy only these stacks, and those that they depend on");
  withVariableOptions(withLocalOptions(command, Release.NEWEST))
    .option(
      "--allow <names>",
      "really apply these providers' resources, or: module, provisioner, terraform_remote_state",
      collect((text) => text.split(",")),
    )
    .option(
      "--apply <file>",
      "a YAML file of Secrets and ConfigMaps that the real cluster has already",
      collect((file) => [file]),
    )
    .option(
      "--inspect [port]",
      `let a debugger attach to each Node function, on ports from ${INSPECT_PORT} on`,
      integerBetween(1, 65_000),
    )
    .option("--run <command>", "deploy once, run this shell command, and exit with its status", parseCommand)
    .action(dev);
}

async function dev(stackNames: string[], flags: Flags): Promise<void> {
  const project = process.cwd();
  const { readProjectSettings } = await import("../deploy/synth.js");
  readProjectSettings(project);
  const { readSeeds } = await import("../local/dev/seeds.js");
  readSeeds(flags.apply ?? []);
  const directory = path.join(project, DEV_FOLDER);
  await makePrivateFolder(directory);

  note("Starting the local cluster");
  const { startLocalCluster } = await import("../local/cluster.js");
  const cluster = await startLocalCluster({
    directory: path.join(directory, "cluster"),
    fissionVersion: flags.fissionVersion,
    routerPort: flags.port,
    namespaces: "all",
    firstInspectPort: flags.inspect === true ? INSPECT_PORT : flags.inspect || undefined,
    log: note,
  });

  // Until now, a signal ends the process at once, which takes every child with it.
  await stoppingGently("stop", async (signal) => {
    const options: DeployerOptions = {
      ...{ project, directory, stackNames, signal, log: note, warn },
      allowed: flags.allow ?? [],
      seedFiles: flags.apply ?? [],
      isDebugged: Boolean(flags.inspect),
      variables: flags.var ?? [],
      variableFiles: flags.varFile ?? [],
    };
    try {
      await (flags.run ? run(cluster, flags.run, options) : serve(cluster, options));
    } finally {
      await cluster.stop();
    }
  });
}

function showLogs(cluster: LocalCluster, stream: NodeJS.WriteStream): void {
  cluster.onFunctionLog((entry) =>
    stream.write(`${paint("cyan", entry.function, stream)} | ${printable(entry.line)}\n`),
  );
}

async function run(cluster: LocalCluster, command: string, options: DeployerOptions): Promise<void> {
  // Standard output is the command's alone.
  showLogs(cluster, process.stderr);
  const { runOnce } = await import("../local/dev/run-once.js");
  process.exitCode = await runOnce(cluster, command, options);
}

async function serve(cluster: LocalCluster, options: DeployerOptions): Promise<void> {
  const consoles = new Map<string, RunningConsole>();
  try {
    showLogs(cluster, process.stdout);
    const { DevLoop } = await import("../local/dev/dev-loop.js");
    const isDeployed = await new DevLoop(cluster, {
      ...options,
      error: printError,
      onDeployed: (outputs) => printAddresses(cluster, consoles, outputs),
    }).run();
    if (!isDeployed) process.exitCode = EXIT.failed;
  } finally {
    await Promise.all([...consoles.values()].map((running) => running.close()));
  }
}

/** Prints each route, output and console. A namespace gets its console with its first code, whether or not that builds. */
async function printAddresses(
  { api, routerUrl, kubeconfigPath }: LocalCluster,
  consoles: Map<string, RunningConsole>,
  outputs: Record<string, string> = {},
): Promise<void> {
  const { connect } = await import("../cluster/api/client.js");
  const { shownUrl, summarizeTriggers } = await import("../cluster/deployed/triggers.js");
  const { startConsole } = await import("../console/server.js");
  const objects = [...(await api.listMetadata("Function")), ...(await api.listMetadata("Package"))];
  for (const { namespace = DEFAULTS.namespace } of objects.length > 0 ? objects : [{ namespace: undefined }]) {
    if (consoles.has(namespace)) continue;
    // Not `api`, whose writes count as Fission's own.
    const cluster = connect({ kubeconfig: kubeconfigPath });
    consoles.set(namespace, await startConsole({ cluster, namespace, routerUrl }));
  }
  const found = (await api.list("HTTPTrigger")).map((trigger) => ({
    kind: "HTTPTrigger" as const,
    trigger,
    paused: false,
  }));
  const summaries = summarizeTriggers(found).filter(({ caller }) => !caller);
  const routes = summaries.map(({ methods = [], path, host, isPrefix, functions, protection }) => {
    // No host's name leads to the local router.
    const url = shownUrl({ url: routeUrl({ relativeurl: path }, routerUrl), isPrefix });
    const remarks = [host && ` (send Host: ${host})`, protection && ` [${protection}]`];
    return [methods.join(","), url, `${functions.join(", ")}${remarks.filter(Boolean).join("")}`];
  });
  const rows = [...routes, ...[...consoles].map(([namespace, { url }]) => ["console", url, `namespace ${namespace}`])];
  print(formatTable(rows));
  for (const [name, value] of Object.entries(outputs)) print(printable(`${name} = ${value}`));
}
