/** How a function is doing, in one word, and why if it is not well. */
import { stripVTControlCharacters } from "node:util";
import { headlineOf } from "../loading/load-failure";
import { type Build, type BuildState, isBuilding } from "./builds";
import type { JobSummary } from "./jobs";

const BUILD_LOG_LINES = 15;
const SUMMARY_CHARACTERS = 200;

export const BUILD_WORDS = {
  none: "ready",
  succeeded: "built",
  pending: "pending",
  running: "building",
  failed: "failed",
  missing: "no package",
} as const satisfies Record<BuildState, string>;

export type State = (typeof BUILD_WORDS)[BuildState] | "cannot load" | "new build failed" | "run failed";

export interface Problem {
  readonly stage: "build" | "load" | "run";
  /** One line. */
  readonly summary: string;
  readonly detail: string;
}

export interface Status {
  readonly state: State;
  readonly problem?: Problem;
}

export interface Evidence {
  /** Of the Package that the function runs. */
  readonly build: BuildState;
  readonly package?: string;
  readonly latest?: Build;
  readonly loadError?: string;
  readonly job?: JobSummary;
}

function oneLine(text: string): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > SUMMARY_CHARACTERS ? `${line.slice(0, SUMMARY_CHARACTERS)}…` : line;
}

function buildProblem(summary: string, { log }: Build): Problem {
  const lines = stripVTControlCharacters(log).trim().split("\n");
  return { stage: "build", summary, detail: lines.slice(-BUILD_LOG_LINES).join("\n") };
}

export function runProblemOf({ outcome, error = "", thrown }: JobSummary): Problem | undefined {
  if (outcome !== "failed") return undefined;
  // After a throw the response is the runtime's stock page.
  const [status = "", response = ""] = error.split(/ The response:\n(.*)/s);
  const summary = oneLine(`${status} ${thrown ? headlineOf(thrown) : response}`);
  return { stage: "run", summary, detail: thrown ?? error };
}

/** For code that no function runs yet. */
export function statusOfBuild(build: Build): Status {
  const summary = "The build failed, so there is no code to serve.";
  return {
    state: BUILD_WORDS[build.state],
    problem: build.state === "failed" ? buildProblem(summary, build) : undefined,
  };
}

export function statusOf({ build, package: serving, latest, loadError, job }: Evidence): Status {
  const isUsable = build === "none" || build === "succeeded";
  if (!isUsable) return latest ? statusOfBuild({ ...latest, state: build }) : { state: BUILD_WORDS[build] };
  if (latest?.state === "failed") {
    const earlier = latest.package === serving ? "The code from before the last save" : `The earlier code, ${serving},`;
    return {
      state: "new build failed",
      problem: buildProblem(`The new code did not build. ${earlier} still serves.`, latest),
    };
  }
  if (latest && isBuilding(latest.state)) return { state: "building" };
  if (loadError)
    return {
      state: "cannot load",
      problem: { stage: "load", summary: oneLine(headlineOf(loadError)), detail: loadError },
    };
  const problem = job && runProblemOf(job);
  return problem ? { state: "run failed", problem } : { state: BUILD_WORDS[build] };
}
