import type { Command } from "commander";
import { UserError } from "../base/user-error";
import { type BodyFlags, readBody, withBodyOptions } from "./body-options";
import { type ClusterFlags, openSession, withClusterOptions } from "./cluster-options";
import { print, printableLines, withProgress } from "./output";

export function register(program: Command): void {
  const command = program
    .command("publish")
    .description("add an event to a Topic, or on the local cluster feed a message to a queue trigger")
    .argument("<topic>", "the name of a Topic, or a queue trigger's topic")
    .option("--content-type <type>", "the type of a Topic's event", "application/json");
  withClusterOptions(withBodyOptions(command)).action(run);
}

async function run(topic: string, flags: ClusterFlags & BodyFlags & { contentType: string }): Promise<void> {
  const { publish } = await import("../cluster/background/topics.js");
  const body = await readBody(flags);
  if (!body) throw new UserError("Give the message with --data or --data-file.");
  const session = await openSession(flags);
  const deliveries = await withProgress(`Publishing to ${topic}`, () =>
    publish(session, topic, body, flags.contentType),
  );
  if (deliveries.length === 0) print(printableLines(`Published to ${topic}.`));
  for (const { trigger, attempts, status, body: answer, passedTo } of deliveries) {
    const onward = passedTo
      ? ` A broker would now get ${status < 300 ? "the response" : "the failure"} in ${passedTo}.`
      : "";
    print(
      printableLines(
        `${trigger}: ${status} after ${attempts} ${attempts > 1 ? "attempts" : "attempt"}.${onward}\n${answer}`.trimEnd(),
      ),
    );
  }
  if (deliveries.some(({ status }) => status >= 300)) throw new UserError("The message has failed.");
}
