import type { Command } from "commander";
import { jsonText, reasonOf, requestOf } from "../cluster/background/text";
import { shortTime } from "../cluster/plain-text";
import { type ClusterFlags, locate, openSession, withClusterOptions } from "./cluster-options";
import { formatTable, print, printableLines, printJson } from "./output";

type Flags = ClusterFlags & { readonly json?: boolean; readonly to?: string };

export function register(program: Command): void {
  const failures = program
    .command("failures")
    .description("list, show and send again the background calls that have failed for good");
  const add = (name: string, description: string, isDefault = false): Command =>
    withClusterOptions(failures.command(name, { isDefault }).description(description));
  add("list", "list them, newest first", true).option("--json", "print JSON").action(list);
  add("show <id>", "show one with its request").option("--json", "print JSON").action(show);
  add("retry <id...>", "send them again")
    .option("--to <function>", "send them to this function, as after a rename, and keep them in the list")
    .action(retry);
}

async function list(flags: Flags): Promise<void> {
  const { listDeadLetters } = await import("../cluster/background/dead-letters.js");
  const session = await openSession(flags);
  const letters = await listDeadLetters(session);
  if (flags.json) return printJson(letters);
  const rows = letters.map((each) => [
    each.id,
    each.function!,
    shortTime(each.diedAt),
    String(each.attempts),
    reasonOf(each),
  ]);
  print(
    rows.length > 0
      ? formatTable([["ID", "FUNCTION", "FAILED", "ATTEMPTS", "WHY"], ...rows])
      : `No call has failed in namespace "${session.namespace}".`,
  );
}

async function show(id: string, flags: Flags): Promise<void> {
  const { readDeadLetter } = await import("../cluster/background/dead-letters.js");
  const letter = await readDeadLetter(await openSession(flags), id);
  const { function: name, diedAt, envelope } = letter;
  const body = Buffer.from(envelope.body ?? "", "base64").toString();
  if (flags.json) return printJson(JSON.parse(jsonText({ ...letter, envelope: { ...envelope, body } })));
  print(printableLines(`${name} ${reasonOf(letter)}, at ${shortTime(diedAt)}.\n\n${requestOf(letter)}`));
}

async function retry(ids: string[], flags: Flags): Promise<void> {
  const { retryDeadLetters } = await import("../cluster/background/dead-letters.js");
  const { session, names } = flags.to
    ? await locate(flags, [flags.to])
    : { session: await openSession(flags), names: [] };
  await retryDeadLetters(session, ids, names[0]);
  print(`Sent ${new Set(ids).size} again.`);
}
