import type { Command } from "commander";
import { jsonText, partsOf, stepTitleOf } from "../cluster/background/text";
import { shortTime } from "../cluster/plain-text";
import { type ClusterFlags, openSession, withClusterOptions } from "./cluster-options";
import { formatTable, paint, print, printable, printJson } from "./output";

type Flags = ClusterFlags & { readonly json?: boolean; readonly workflow?: string };

const STYLES = { running: "yellow", succeeded: "green", failed: "red" } as const;

export function register(program: Command): void {
  const runs = program.command("runs").description("list, show and cancel the runs of Workflows");
  const add = (name: string, description: string, isDefault = false): Command =>
    withClusterOptions(runs.command(name, { isDefault }).description(description));
  add("list", "list them, newest first", true)
    .option("--workflow <name>", "only those of this Workflow")
    .option("--json", "print JSON")
    .action(list);
  add("show <id>", "show each step's input, output and error").option("--json", "print JSON").action(show);
  add("cancel <id>", "end a run before its next step").action(cancel);
}

async function list(flags: Flags): Promise<void> {
  const { listRuns } = await import("../cluster/background/runs.js");
  const session = await openSession(flags);
  const runs = await listRuns(session, flags.workflow);
  if (flags.json) return printJson(runs);
  const rows = runs.map((run) => [
    run.name,
    run.workflow,
    run.phase,
    shortTime(run.startedAt),
    run.errorType ?? run.activeSteps.join(", "),
  ]);
  print(
    rows.length > 0
      ? formatTable([["ID", "WORKFLOW", "STATE", "STARTED", "STEP OR ERROR"], ...rows])
      : `No runs in namespace "${session.namespace}".`,
  );
}

async function show(id: string, flags: Flags): Promise<void> {
  const { readRun } = await import("../cluster/background/runs.js");
  const run = await readRun(await openSession(flags), id);
  if (flags.json) return printJson(JSON.parse(jsonText(run)));
  const printParts = (parts: [string, unknown][]): void =>
    parts.forEach(([label, value]) => print(printable(`  ${label.padEnd(6)}  ${jsonText(value)}`)));
  print(printable(`${run.name} of ${run.workflow}: ${run.phase}, started ${shortTime(run.startedAt)}`));
  printParts(partsOf(run));
  for (const step of run.steps) {
    print(`\n${printable(stepTitleOf(step))}: ${paint(STYLES[step.outcome], step.outcome)}`);
    printParts(partsOf(step));
  }
}

async function cancel(id: string, flags: Flags): Promise<void> {
  const { cancelRun } = await import("../cluster/background/runs.js");
  await cancelRun(await openSession(flags), id);
  print(`Asked ${id} to end. A call that is under way goes on.`);
}
