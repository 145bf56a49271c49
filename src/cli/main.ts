#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { packageFile } from "../package-file";
import { messageOf, UserError } from "../user-error";
import * as webConsole from "./console";
import * as deploy from "./deploy";
import * as dev from "./dev";
import * as diff from "./diff";
import * as doctor from "./doctor";
import { EXIT, exitCodeOf } from "./exit-codes";
import * as importing from "./import";
import * as init from "./init";
import * as invoke from "./invoke";
import * as list from "./list";
import * as local from "./local";
import * as logs from "./logs";
import * as metrics from "./metrics";
import { note, printError } from "./output";
import * as pause from "./pause";
import * as resume from "./resume";
import * as source from "./source";

const COMMANDS: { register(program: Command): void }[] = [
  init,
  importing,
  dev,
  diff,
  deploy,
  local,
  list,
  source,
  logs,
  metrics,
  invoke,
  pause,
  resume,
  doctor,
  webConsole,
];

function createProgram(): Command {
  const { version } = JSON.parse(readFileSync(packageFile("package.json"), "utf8")) as { version: string };
  const program = new Command("cdktf-fission")
    .description("Develop Fission functions locally, deploy them, and look at what is deployed on any cluster.")
    .version(version)
    .exitOverride();
  for (const command of COMMANDS) command.register(program);
  return program;
}

function report(error: unknown): number {
  // Commander has printed its own message, or the help.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.usage;
  const hint = error instanceof UserError ? "" : " (set CDKTF_FISSION_DEBUG=1 for the stack trace)";
  printError(messageOf(error) + hint);
  if (process.env.CDKTF_FISSION_DEBUG && error instanceof Error) note(error.stack ?? "");
  return exitCodeOf(error);
}

// A reader such as `head` may leave early.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : report(error)));
}

createProgram()
  .parseAsync()
  .catch((error: unknown) => {
    const code = report(error);
    // Requests that ran beside the failed one must not delay the exit, and output must not be cut short.
    process.stdout.write("", () => process.stderr.write("", () => process.exit(code)));
  });
