/** The flags of the commands that send something. */
import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { type Command, Option } from "commander";
import { messageOf, UserError } from "../base/user-error";

export interface BodyFlags {
  readonly data?: string;
  readonly dataFile?: string;
}

export function withBodyOptions(command: Command): Command {
  return command
    .option("-d, --data <text>", "the body")
    .addOption(new Option("--data-file <file>", "read the body from a file, or from stdin with -").conflicts("data"));
}

export async function readBody({ data, dataFile }: BodyFlags): Promise<Buffer | undefined> {
  if (dataFile === undefined) return data === undefined ? undefined : Buffer.from(data);
  if (dataFile === "-") return buffer(process.stdin);
  return readFile(dataFile).catch((error) => {
    throw new UserError(`Cannot read --data-file: ${messageOf(error)}. Check the path.`);
  });
}
