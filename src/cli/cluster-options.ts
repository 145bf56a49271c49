/** The flags of every command that talks to a cluster. */
import { InvalidArgumentError, Option, type Command } from "commander";
import { UserError } from "../base/user-error";
import { isObjectName } from "../cluster/api/objects";
import type { Session } from "../cluster/session";
import { DEV_VARIABLES } from "../contracts/stack-description";
import { DEFAULTS } from "../fission/defaults";
import { NAME_LIMIT } from "../fission/limits";
import { note } from "./output";
import type { ProjectObject } from "./project";

export interface ClusterFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
  readonly fissionNamespace?: string;
  readonly requestTimeout: number;
  readonly routerUrl?: string;
}

export function withClusterOptions(command: Command): Command {
  return command
    .optionsGroup("Cluster options:")
    .option("--kubeconfig <file>", "kubeconfig (default: $KUBE_CONFIG_PATH, $KUBECONFIG or ~/.kube/config)")
    .option("--context <name>", "context (default: the current one)")
    .option(
      "-n, --namespace <name>",
      "namespace of the functions (default: the project's, else the context's)",
      parseNamespace,
    )
    .option(
      "--fission-namespace <name>",
      "namespace of Fission's own pods (default: the project's, else fission)",
      parseNamespace,
    )
    .option("--request-timeout <seconds>", "how long the API server may stay silent", integerBetween(1, 3600), 20);
}

export function routerUrlOption(): Option {
  return new Option("--router-url <url>", "the router's public address, to show each route's URL")
    .env("FISSION_ROUTER_URL")
    .argParser(parseRouterUrl);
}

export function integerBetween(minimum: number, maximum: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= minimum && Number(text) <= maximum) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${minimum} to ${maximum}.`);
  };
}

/** A duration such as `30s`, `15m`, `6h` or `7d`. */
export function secondsIn(text: string): number | undefined {
  const [, amount, unit = ""] = /^([1-9]\d{0,3})([smhd])$/.exec(text) ?? [];
  return amount ? Number(amount) * { s: 1, m: 60, h: 3600, d: 86_400 }[unit]! : undefined;
}

export interface Located {
  readonly session: Session;
  /** On the cluster, in the order in which they were given. */
  readonly names: string[];
}

/** The namespace that a command is about, if the project has one. */
function namespaceAmong(named: readonly ProjectObject[], all: readonly ProjectObject[], usual: string): string {
  const namespaces = [...new Set((named.length > 0 ? named : all).flatMap(({ namespace }) => namespace ?? []))];
  if (namespaces.length <= 1) return namespaces[0] ?? usual;
  if (named.length > 0)
    throw new UserError(`Those are in the namespaces ${namespaces.join(", ")}. Take one at a time.`);
  const chosen = namespaces.includes(usual) ? usual : namespaces[0]!;
  note(`This project has the namespaces ${namespaces.join(", ")}. This is "${chosen}", and --namespace picks another.`);
  return chosen;
}

/** Connects, and finds the objects that `given` names. In a project's folder, that decides what the flags leave open. */
export async function locate(
  flags: ClusterFlags,
  given: readonly string[] = [],
  kinds: readonly ProjectObject["kind"][] = ["Function", "Job"],
): Promise<Located> {
  const [{ connect }, { findIn, readProject }] = await Promise.all([
    import("../cluster/api/client.js"),
    import("./project.js"),
  ]);
  const cluster = connect({ ...flags, timeoutMs: flags.requestTimeout * 1000 });
  const objects = (kinds.length > 0 ? await readProject(flags.namespace === undefined) : []).filter(
    ({ kind, namespace }) => kinds.includes(kind) && (flags.namespace ?? namespace) === namespace,
  );
  const found = given.map((name) => findIn(objects, name));
  const named = found.filter((each) => each !== undefined);
  const namespace = flags.namespace ?? namespaceAmong(named, objects, cluster.defaultNamespace);
  // The local cluster stands in for any Installation.
  const own = process.env[DEV_VARIABLES.runsHere] ? undefined : objects.find((each) => each.namespace === namespace);
  const { fissionNamespace = own?.fissionNamespace ?? DEFAULTS.fissionNamespace } = flags;
  return {
    session: { cluster, namespace, fissionNamespace, routerUrl: flags.routerUrl || undefined },
    names: given.map((name, index) => found[index]?.name ?? name),
  };
}

export async function openSession(flags: ClusterFlags): Promise<Session> {
  return (await locate(flags)).session;
}

function parseNamespace(text: string): string {
  if (isObjectName(text) && text.length <= NAME_LIMIT) return text;
  throw new InvalidArgumentError("Use up to 63 lower-case letters, digits and hyphens.");
}

function parseRouterUrl(text: string): string {
  if (text === "" || isWebUrl(text)) return text;
  throw new InvalidArgumentError("Give a URL such as https://fn.example.com.");
}

export function prometheusOption(): Option {
  return new Option(
    "--prometheus <url>",
    "a Prometheus or VictoriaMetrics that scrapes Fission, for history",
  ).argParser((text) => {
    if (isWebUrl(text)) return text;
    throw new InvalidArgumentError("Give a URL such as http://localhost:9090.");
  });
}

function isWebUrl(text: string): boolean {
  return /^https?:\/\//.test(text) && URL.canParse(text);
}
