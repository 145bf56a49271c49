/** The inventory as a table, for `list` and for a console client that takes no HTML. */
import type { BuildState } from "./builds";
import type { Inventory } from "./inventory";
import type { JobSummary } from "./jobs";
import { formatTable } from "./plain-text";
import type { TriggerSummary } from "./triggers";

const HEADINGS = ["FUNCTION", "RUNTIME", "BUILD", "TRIGGER", "FIRES ON", "LAST RUN"];
const RESULT_CHARACTERS = 60;

export const BUILD_WORDS: Record<BuildState, string> = {
  none: "ready",
  succeeded: "built",
  pending: "pending",
  running: "building",
  failed: "failed",
  missing: "no package",
};

export function formatInventory(inventory: Inventory, decorate?: Parameters<typeof formatTable>[1]): string {
  const { functions, triggers, jobs } = inventory;
  const rows = functions.flatMap(({ name, runtime, build, job, triggers: [first, ...rest] }) => [
    [job ? `${job.name} (job)` : name, runtime, BUILD_WORDS[build], ...triggerCells(first), job ? lastRun(job) : ""],
    ...rest.map((trigger) => ["", "", "", ...triggerCells(trigger), ""]),
  ]);
  for (const job of jobsWithoutFunction(inventory)) rows.push([`${job.name} (job)`, "-", "-", "-", "-", lastRun(job)]);
  for (const trigger of triggersWithoutFunction(inventory)) {
    rows.push([`${trigger.functions.join(",")} (missing)`, "-", "-", ...triggerCells(trigger), ""]);
  }
  if (functions.length + triggers.length + jobs.length === 0) {
    return `No functions in namespace "${inventory.namespace}".`;
  }
  return formatTable([jobs.length > 0 ? HEADINGS : HEADINGS.slice(0, -1), ...rows], decorate);
}

export function triggersWithoutFunction({ functions, triggers }: Inventory): TriggerSummary[] {
  const attached = new Set(functions.flatMap((fn) => fn.triggers));
  return triggers.filter((trigger) => !attached.has(trigger));
}

export function jobsWithoutFunction({ functions, jobs }: Inventory): JobSummary[] {
  const attached = new Set(functions.map((fn) => fn.job));
  return jobs.filter((job) => !attached.has(job));
}

function triggerCells(trigger: TriggerSummary | undefined): [string, string] {
  if (!trigger) return ["-", "-"];
  const state = trigger.paused ? " (paused)" : trigger.problem ? " (not served)" : "";
  return [trigger.name + state, trigger.url ? `${trigger.methods?.join(",")} ${trigger.url}` : trigger.description];
}

function lastRun({ outcome, finishedAt, result, error }: JobSummary): string {
  const text = ((outcome === "failed" ? error : result) ?? "").replace(/\s+/g, " ").trim();
  const excerpt = text.length > RESULT_CHARACTERS ? `${text.slice(0, RESULT_CHARACTERS)}…` : text;
  const time = finishedAt ? ` ${finishedAt.replace(/\.\d+Z$/, "Z")}` : "";
  return `${outcome}${time}${excerpt && `: ${excerpt}`}`;
}
