import type { Command } from "commander";
import { UserError } from "../base/user-error";
import { print, warn, withProgress } from "./output";
import { projectOptions } from "./planning";

export function register(program: Command): void {
  program
    .command("types")
    .description("write the variables, private URLs and state of this app's Node functions as TypeScript")
    .option("--check", "write nothing, and fail if the file is out of date")
    .action(types);
}

async function types({ check }: { check?: boolean }): Promise<void> {
  const { synthesize } = await import("../deploy/synth.js");
  const { TYPES_FILE, TypesFile } = await import("../deploy/types/types-file.js");
  const options = await projectOptions({}, new AbortController().signal);
  const stacks = await withProgress("Synthesizing", () => synthesize({ ...options, warn }));
  const file = new TypesFile(options.project, stacks);
  if (!check) {
    await file.write();
    print(TYPES_FILE);
  } else if (file.status !== "current") {
    const fault = file.status === "missing" ? "is missing" : "does not match the app";
    throw new UserError(`${TYPES_FILE} ${fault}. Run \`cdktf-fission types\`.`);
  }
}
