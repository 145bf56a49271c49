/** The flags of every command that talks to a cluster. */
import { InvalidArgumentError, Option, type Command } from "commander";
import { isObjectName } from "../cluster/api/objects";
import type { Session } from "../cluster/session";
import { DEFAULTS } from "../fission/defaults";
import { NAME_LIMIT } from "../fission/limits";

export interface ClusterFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
  readonly fissionNamespace: string;
  readonly requestTimeout: number;
  readonly routerUrl?: string;
}

export function withClusterOptions(command: Command): Command {
  return command
    .optionsGroup("Cluster options:")
    .option("--kubeconfig <file>", "kubeconfig (default: $KUBE_CONFIG_PATH, $KUBECONFIG or ~/.kube/config)")
    .option("--context <name>", "context (default: the current one)")
    .option("-n, --namespace <name>", "namespace of the functions (default: the context's)", parseNamespace)
    .option("--fission-namespace <name>", "namespace of Fission's own pods", parseNamespace, DEFAULTS.fissionNamespace)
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

export async function openSession(flags: ClusterFlags): Promise<Session> {
  const { connect } = await import("../cluster/api/client.js");
  const cluster = connect({ ...flags, timeoutMs: flags.requestTimeout * 1000 });
  const { namespace = cluster.defaultNamespace, fissionNamespace } = flags;
  return { cluster, namespace, fissionNamespace, routerUrl: flags.routerUrl || undefined };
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
