#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { packageFile } from "../base/package-file";
import { messageOf, UserError } from "../base/user-error";
import { EXIT, exitCodeOf } from "./exit-codes";
import { note, printError } from "./output";
import { watchOutput } from "./stopping";

const COMMANDS = new Map<string, () => Promise<{ register: (program: Command) => void }>>([
  ["init", () => import("./init.js")],
  ["import", () => import("./import.js")],
  ["dev", () => import("./dev.js")],
  ["types", () => import("./types.js")],
  ["token", () => import("./token.js")],
  ["diff", () => import("./diff.js")],
  ["deploy", () => import("./deploy.js")],
  ["destroy", () => import("./destroy.js")],
  ["history", () => import("./history.js")],
  ["rollback", () => import("./rollback.js")],
  ["restart", () => import("./restart.js")],
  ["local", () => import("./local.js")],
  ["list", () => import("./list.js")],
  ["source", () => import("./source.js")],
  ["logs", () => import("./logs.js")],
  ["metrics", () => import("./metrics.js")],
  ["invoke", () => import("./invoke.js")],
  ["publish", () => import("./publish.js")],
  ["peek", () => import("./peek.js")],
  ["failures", () => import("./failures.js")],
  ["runs", () => import("./runs.js")],
  ["state", () => import("./state.js")],
  ["pause", () => import("./pause.js")],
  ["resume", () => import("./resume.js")],
  ["doctor", () => import("./doctor.js")],
  ["console", () => import("./console.js")],
]);

/** Loads only the command that is named, so that it starts sooner. */
async function createProgram(name = ""): Promise<Command> {
  const { version } = JSON.parse(readFileSync(packageFile("package.json"), "utf8")) as { version: string };
  const program = new Command("cdktf-fission")
    .description("Develop Fission functions locally, deploy them, and look at what is deployed on any cluster.")
    .version(version)
    .exitOverride();
  for (const load of COMMANDS.has(name) ? [COMMANDS.get(name)!] : COMMANDS.values()) (await load()).register(program);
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

watchOutput();
createProgram(process.argv[2])
  .then((program) => program.parseAsync())
  .catch((error: unknown) => {
    process.exitCode = report(error);
    // Requests that ran beside the failed one must not delay the exit, and output must not be cut short.
    process.stdout.write("", () => process.stderr.write("", () => process.exit()));
  });
