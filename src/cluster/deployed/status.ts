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

export type State =
  | (typeof BUILD_WORDS)[BuildState]
  | ("cannot load" | "new build failed" | "run failed" | "crashed")
  | ("rolling out" | "rolled back" | "needs restart");

export interface Problem {
  readonly stage: "build" | "load" | "run" | "crash";
  /** One line. */
  readonly summary: string;
  readonly detail: string;
}

export interface Status {
  readonly state: State;
  readonly problem?: Problem;
}

/** What is unusual about a function that may be well. */
export interface Circumstances {
  /** It runs the code of release `to`, and its stack declares that of `from`. */
  readonly rolledBack?: { readonly from: number; readonly to: number };
  /** The share of its routes' calls that new code has. */
  readonly rolloutPercent?: number;
  /** The Secrets that have changed since its pods read them. */
  readonly staleSecrets?: readonly string[];
}

/** A sentence or two for each. `name` is the function's. */
export function remarksOn({
  name,
  rolledBack,
  rolloutPercent,
  staleSecrets,
}: Circumstances & { name: string }): string[] {
  return [
    rolloutPercent &&
      `New code has ${rolloutPercent}% of its routes' calls. If no deploy is running, deploy again or run: cdktf-fission rollback ${name}`,
    rolledBack &&
      `It is rolled back to release ${rolledBack.to}. A deploy leaves it so, until its code or its own settings change.`,
    staleSecrets &&
      `Its pods are older than the Secret ${staleSecrets.join(", ")}, and have the earlier value. Run: cdktf-fission restart ${name}`,
  ].filter((remark) => typeof remark === "string");
}

export interface Evidence extends Circumstances {
  /** Of the Package that the function runs. */
  readonly build: BuildState;
  readonly package?: string;
  readonly latest?: Build;
  readonly loadError?: string;
  /** How a pod that had loaded the code has ended. */
  readonly crash?: string;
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

export function statusOf(evidence: Evidence): Status {
  const { build, package: serving, latest, loadError, crash, job } = evidence;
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
  if (problem) return { state: "run failed", problem };
  if (crash) {
    const summary = oneLine(`A pod has crashed. ${crash.split("\n")[0]} \`cdktf-fission restart\` replaces it.`);
    return { state: "crashed", problem: { stage: "crash", summary, detail: crash } };
  }
  if (evidence.rolloutPercent) return { state: "rolling out" };
  if (evidence.rolledBack) return { state: "rolled back" };
  return { state: evidence.staleSecrets ? "needs restart" : BUILD_WORDS[build] };
}
