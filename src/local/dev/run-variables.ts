/** What `dev --run` tells its command of the stacks. */
import type { Log } from "../../base/log";
import type { StackDescription } from "../../contracts/stack-description";
import { Owners } from "../../deploy/owners";
import { protectionOf } from "../../fission/events/protection";
import { routeUrl } from "../../fission/events/routes";
import { kebabCase } from "../../fission/names";
import type { LocalCluster } from "../cluster";

/** Linux starts no program that has a variable of 128 KiB. */
const VALUE_LIMIT = 127 * 1024;

export interface DeployedStack {
  readonly description: StackDescription;
  /** Its outputs, the sensitive ones too. */
  readonly values: Readonly<Record<string, string>>;
}

interface Entry {
  readonly prefix: "FISSION_URL" | "FISSION_OUTPUT";
  readonly stack: string;
  readonly name: string;
  readonly value: string;
}

/** A function's URL is that of its first route. No host's name leads to the local router. */
function entriesOf({ description, values }: DeployedStack, routerUrl: string): Entry[] {
  const { stack, routes } = description;
  const owners = new Owners(description);
  const urls = new Map<string, string>();
  for (const { path, functions } of routes) {
    for (const name of functions.map((construct) => owners.label(construct)))
      if (path && !urls.has(name)) urls.set(name, routeUrl({ relativeurl: path }, routerUrl));
  }
  return [
    ...[...urls].map(([name, value]): Entry => ({ prefix: "FISSION_URL", stack, name, value })),
    ...Object.entries(values).map(([name, value]): Entry => ({ prefix: "FISSION_OUTPUT", stack, name, value })),
  ];
}

function variableOf(...words: string[]): string {
  return words.map(kebabCase).join("_").replaceAll("-", "_").toUpperCase();
}

function grouped(entries: readonly Entry[], keyOf: (entry: Entry) => string): Map<string, Entry[]> {
  const groups = new Map<string, Entry[]>();
  for (const entry of entries) groups.set(keyOf(entry), [...(groups.get(keyOf(entry)) ?? []), entry]);
  return groups;
}

function asVariables(entries: readonly Entry[], warn: Log): Record<string, string> {
  const shortName = ({ prefix, name }: Entry): string => variableOf(prefix, name);
  const byShortName = grouped(entries, shortName);
  const nameOf = (entry: Entry): string =>
    byShortName.get(shortName(entry))!.length > 1
      ? variableOf(entry.prefix, entry.stack, entry.name)
      : shortName(entry);
  const variables: Record<string, string> = {};
  for (const [variable, group] of grouped(entries, nameOf)) {
    const { value } = group[0]!;
    const sources = group.map(({ stack, name }) => `${stack}/${name}`).join(" and ");
    if (group.length > 1) warn(`${variable} is not set, since ${sources} would share it. Rename one of them.`);
    else if (value.includes("\0") || Buffer.byteLength(value) > VALUE_LIMIT)
      warn(`${variable} is not set, since ${sources} has a NUL or is too long for a variable.`);
    else variables[variable] = value;
  }
  return variables;
}

export async function runVariables(
  { routerUrl, testKey, api }: Pick<LocalCluster, "routerUrl" | "testKey" | "api">,
  stacks: readonly DeployedStack[],
  warn: Log,
): Promise<Record<string, string>> {
  const entries = stacks.flatMap((stack) => entriesOf(stack, routerUrl));
  // From the cluster, since they may come from Terraform's values.
  const rules = (await api.listMetadata("HTTPTrigger")).map((metadata) => protectionOf(metadata)?.auth);
  const scopes = rules.flatMap((auth) => (auth?.type === "jwt" && auth.scopes) || []);
  return { ...asVariables(entries, warn), FISSION_TEST_TOKEN: await testKey.sign({ scopes: [...new Set(scopes)] }) };
}
