import type { Command } from "commander";
import { shortTime } from "../cluster/plain-text";
import { maskPrivateUrls } from "../fission/events/private-urls";
import { type ClusterFlags, openSession, withClusterOptions } from "./cluster-options";
import { note, print, printable, printJson } from "./output";

export function register(program: Command): void {
  const command = program
    .command("peek")
    .description("show the last events that a Topic still has, such as those that a subscriber has failed on")
    .argument("<topic>", "the Topic's name")
    .option("--json", "print JSON");
  withClusterOptions(command).action(run);
}

async function run(topic: string, flags: ClusterFlags & { json?: boolean }): Promise<void> {
  const { peek } = await import("../cluster/background/topics.js");
  const events = (await peek(await openSession(flags), topic)).map(({ seq, at, type, payload }) => ({
    ...{ seq, at, type, body: maskPrivateUrls(Buffer.from(payload ?? "", "base64").toString()) },
  }));
  if (flags.json) return printJson(events);
  if (events.length === 0) note(`${topic} has no events.`);
  for (const { seq, at, body } of events) print(printable(`${seq}  ${shortTime(at)}  ${body}`));
}
