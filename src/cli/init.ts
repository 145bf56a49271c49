import path from "node:path";
import { type Command, Option } from "commander";
import { LANGUAGES } from "../import/languages";
import type { ProjectOptions } from "../import/starter";
import { frameworkOption } from "./framework-option";
import { note, print, withProgress } from "./output";

export function register(program: Command): void {
  program
    .command("init")
    .description("write a starter project: one function, its stack and a test")
    .argument("<dir>", "folder for the project; nothing in it is overwritten")
    .addOption(
      new Option("--language <name>", "the function's language").choices(Object.keys(LANGUAGES)).default("python"),
    )
    .addOption(frameworkOption())
    .action(init);
}

async function init(directory: string, options: Required<ProjectOptions>): Promise<void> {
  const { writeStarter } = await import("../import/starter.js");
  const files = await withProgress("Writing the project", () => writeStarter(directory, options));
  for (const file of files) print(path.join(directory, file));
  note(`\nNext, in ${directory}:\n  npm install\n  npx cdktf-fission dev`);
}
