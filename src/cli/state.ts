import type { Command } from "commander";
import { findFunction } from "../cluster/deployed/functions";
import { maskPrivateUrls } from "../fission/events/private-urls";
import { type ClusterFlags, locate, withClusterOptions } from "./cluster-options";
import { print, printable, printableLines, printJson } from "./output";

export function register(program: Command): void {
  const command = program
    .command("state")
    .description("list the keys of a function's state, or print one value")
    .argument("<function>")
    .argument("[key]")
    .option("--json", "print the keys as JSON");
  withClusterOptions(command).action(run);
}

async function run(name: string, key: string | undefined, flags: ClusterFlags & { json?: boolean }): Promise<void> {
  const { listKeys, readValue } = await import("../cluster/background/state.js");
  const { session, names } = await locate(flags, [name]);
  const fn = await findFunction(session, names[0]!);
  if (key !== undefined) return print(printableLines(maskPrivateUrls((await readValue(session, fn, key)).toString())));
  const keys = await listKeys(session, fn);
  if (flags.json) printJson(keys);
  else for (const each of keys) print(printable(each));
}
