/** The overview as a table, for `list` and for a console client that takes no HTML. */
import { formatTable, printableLines, shortTime } from "../plain-text";
import type { JobSummary } from "./jobs";
import type { FunctionSummary, Overview } from "./overview";
import { type Problem, remarksOn, runProblemOf } from "./status";
import { shownUrl, triggerStateOf, type TriggerSummary } from "./triggers";

const HEADINGS = ["FUNCTION", "RUNTIME", "STATE", "STACK", "TRIGGER", "FIRES ON", "LAST RUN"];
const RESULT_CHARACTERS = 60;

export function formatOverview(overview: Overview, decorate?: Parameters<typeof formatTable>[1]): string {
  const { functions, firstBuilds, jobs } = overview;
  const rows = functions.flatMap(functionRows);
  for (const { name, state } of firstBuilds) rows.push([`${name} (not deployed)`, "-", state, "-", "-", "-", ""]);
  for (const job of jobsWithoutFunction(overview))
    rows.push([`${job.name} (job)`, "-", "-", job.stack ?? "-", "-", "-", lastRun(job)]);
  for (const trigger of triggersWithoutFunction(overview)) {
    rows.push([
      `${trigger.functions.join(",")} (missing)`,
      "-",
      "-",
      trigger.stack ?? "-",
      ...triggerCells(trigger),
      "",
    ]);
  }
  if (rows.length === 0) return `No functions in namespace "${overview.namespace}".`;
  const table = formatTable([jobs.length > 0 ? HEADINGS : HEADINGS.slice(0, -1), ...rows], decorate);
  const problems = [
    ...functions.map(({ name, job, problem }) => formatProblem(job?.name ?? name, problem)),
    ...firstBuilds.map(({ name, problem }) => formatProblem(name, problem)),
    ...jobsWithoutFunction(overview).map((job) => formatProblem(job.name, runProblemOf(job))),
  ];
  const remarks = functions.flatMap((fn) => remarksOn(fn).map((remark) => printableLines(`${fn.name}: ${remark}`)));
  const canaries = overview.canaries.map(({ name, route, oldFunction, newFunction, state, problem }) => {
    const share = overview.triggers.find((trigger) => trigger.name === route)?.weights?.[newFunction] ?? 0;
    const line = `Canary ${name} (${state}): ${newFunction} has ${share}% of ${route}, and ${oldFunction} the rest.`;
    return printableLines(problem ? `${line}\n  ${problem}` : line);
  });
  return [table, ...canaries, ...problems.flat(), ...remarks].join("\n\n");
}

/** A row has one stack, so a trigger shares its function's row only if it is of the same. */
function functionRows({ name, runtime, state, stack, job, triggers }: FunctionSummary): string[][] {
  const beside = triggers.find((trigger) => trigger.stack === stack);
  const below = triggers.filter((trigger) => trigger !== beside);
  return [
    [job ? `${job.name} (job)` : name, runtime, state, stack ?? "-", ...triggerCells(beside), job ? lastRun(job) : ""],
    ...below.map((trigger) => ["", "", "", trigger.stack ?? "-", ...triggerCells(trigger), ""]),
  ];
}

function formatProblem(name: string, problem: Problem | undefined): string[] {
  if (!problem) return [];
  const { stage, summary, detail } = problem;
  const more = stage === "build" ? `\nThe whole log: cdktf-fission logs ${name} --build` : "";
  return [printableLines(`${name}: ${summary}\n${(detail + more).replace(/^/gm, "  ")}`)];
}

export function triggersWithoutFunction({ functions, triggers }: Overview): TriggerSummary[] {
  const attached = new Set(functions.flatMap((fn) => fn.triggers));
  return triggers.filter((trigger) => !attached.has(trigger));
}

export function jobsWithoutFunction({ functions, jobs }: Overview): JobSummary[] {
  const attached = new Set(functions.map((fn) => fn.job));
  return jobs.filter((job) => !attached.has(job));
}

function triggerCells(trigger: TriggerSummary | undefined): [string, string] {
  if (!trigger) return ["-", "-"];
  const state = triggerStateOf(trigger);
  const firesOn = trigger.url ? `${trigger.methods?.join(",")} ${shownUrl(trigger)}` : trigger.description;
  return [
    state ? `${trigger.name} (${state})` : trigger.name,
    trigger.protection ? `${firesOn} [${trigger.protection}]` : firesOn,
  ];
}

function lastRun(job: JobSummary): string {
  const { outcome, finishedAt, result = "" } = job;
  const text = runProblemOf(job)?.summary ?? result.replace(/\s+/g, " ").trim();
  const excerpt = text.length > RESULT_CHARACTERS ? `${text.slice(0, RESULT_CHARACTERS)}…` : text;
  const time = finishedAt ? ` ${shortTime(finishedAt)}` : "";
  return `${outcome}${time}${excerpt && `: ${excerpt}`}`;
}
