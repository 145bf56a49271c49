import { DEV_VARIABLES } from "../contracts/stack-description";
import path from "node:path";
import type { Command } from "commander";
import { ClusterError } from "../cluster/api/errors";
import { PROJECT_FOLDER } from "../contracts/project-folder";
import { withLocalOptions, type LocalFlags } from "./local-options";
import { note, print, printJson, withProgress } from "./output";

interface Flags {
  readonly dir: string;
}

/** Variables by which a provider, Helm or the library would reach another cluster than the kubeconfig's. */
const OVERRIDES_KUBECONFIG =
  /^(KUBE_(CONFIG_PATHS|HOST|CTX|USER|PASSWORD|TOKEN|CLIENT|CLUSTER|INSECURE|TLS|PROXY_URL)(_\w+)?|HELM_KUBE\w+|FISSION_STORAGESVC_URL)$/;

export function register(program: Command): void {
  const local = program.command("local").description("run a local cluster in the background, for a plain cdktf deploy");
  const subcommand = (name: string, description: string): Command =>
    local
      .command(name)
      .description(description)
      .option("--dir <dir>", "folder that holds the cluster", path.join(PROJECT_FOLDER, "local"));
  withLocalOptions(subcommand("start", "start it, with whatever was deployed before")).action(start);
  subcommand("stop", "stop it, and keep what is deployed").action(stop);
  subcommand("env", 'print the variables that point cdktf and kubectl at it, for eval "$(cdktf-fission local env)"')
    .option("--json", "print JSON")
    .action(env);
}

async function start({ dir, port, fissionVersion }: Flags & LocalFlags, command: Command): Promise<void> {
  const { findDaemon, startDaemon } = await import("../local/background.js");
  const directory = path.resolve(dir);
  const running = await findDaemon(directory);
  const daemon =
    running ??
    (await withProgress("Starting the local cluster", (endProgress) =>
      startDaemon({ directory, fissionVersion, routerPort: port }, (line) => {
        endProgress();
        note(line);
      }),
    ));
  const flag = command.getOptionValueSource("dir") === "cli" ? ` --dir ${quote(dir)}` : "";
  note(
    running ? "The local cluster is already running. Stop it to change its settings." : "The local cluster is running.",
  );
  note(`To deploy to it from this shell: eval "$(cdktf-fission local env${flag})"`);
  print(daemon.env.FISSION_ROUTER_URL!);
}

async function stop({ dir }: Flags): Promise<void> {
  const { findDaemon, stopDaemon } = await import("../local/background.js");
  const daemon = await findDaemon(dir);
  if (daemon) await stopDaemon(daemon);
  note(daemon ? "The local cluster has stopped." : `No local cluster is running in ${dir}.`);
}

async function env({ dir, json }: Flags & { json?: boolean }): Promise<void> {
  const { findDaemon } = await import("../local/background.js");
  const daemon = await findDaemon(dir);
  if (!daemon) {
    throw new ClusterError("unreachable", `No local cluster is running in ${dir}. Run \`cdktf-fission local start\`.`);
  }
  const variables = { ...daemon.env, KUBECONFIG: daemon.env.KUBE_CONFIG_PATH!, [DEV_VARIABLES.runsHere]: "1" };
  const rivals = Object.keys(process.env).filter((name) => OVERRIDES_KUBECONFIG.test(name));
  if (json) return printJson({ ...Object.fromEntries(rivals.map((name) => [name, ""])), ...variables });
  for (const name of rivals) print(`unset ${name}`);
  for (const [name, value] of Object.entries(variables)) print(`export ${name}=${quote(value)}`);
}

function quote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}
