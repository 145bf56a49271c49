import path from "node:path";
import type { Command } from "commander";
import { note, print, withProgress } from "./output";

export function register(program: Command): void {
  program
    .command("init")
    .description("write a starter project: one Python function, its stack and a test")
    .argument("<dir>", "folder for the project; nothing in it is overwritten")
    .action(init);
}

async function init(directory: string): Promise<void> {
  const { writeStarter } = await import("../import/starter.js");
  const files = await withProgress("Writing the project", () => writeStarter(directory));
  for (const file of files) print(path.join(directory, file));
  note(`\nNext, in ${directory}:\n  npm install\n  npx cdktf-fission dev`);
}
