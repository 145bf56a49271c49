import type { Command } from "commander";
import { formatOverview } from "../cluster/deployed/overview-text";
import { openSession, routerUrlOption, withClusterOptions, type ClusterFlags } from "./cluster-options";
import { paint, print, printJson, warn, withProgress } from "./output";

export function register(program: Command): void {
  const command = program
    .command("list")
    .description("list functions with their state, triggers and last Job result, and say why any is broken")
    .option("--json", "print JSON")
    .addOption(routerUrlOption());
  withClusterOptions(command).action(list);
}

async function list(flags: ClusterFlags & { json?: boolean }): Promise<void> {
  const { readOverview } = await import("../cluster/deployed/overview.js");
  const session = await openSession(flags);
  const overview = await withProgress("Reading functions", () => readOverview(session, { jobResults: true }));
  if (flags.json) printJson(overview);
  else print(formatOverview(overview, colour));
  overview.warnings.forEach(warn);
  for (const { kind, name, problem } of overview.triggers) if (problem) warn(`${kind} "${name}": ${problem}`);
}

function colour(cell: string, row: number, column: number): string {
  if (row === 0) return paint("bold", cell);
  if (/\((missing|not served)\)$/.test(cell)) return paint("red", cell);
  if (column > 0 && /^(failed|no package|cannot load|new build failed|run failed|crashed)\b/.test(cell))
    return paint("red", cell);
  return /\((paused|dropped)\)$|^(rolled back|rolling out|needs restart)$/.test(cell) ? paint("yellow", cell) : cell;
}
