/** What `diff`, `deploy` and `destroy` share: the app's stacks, each with its plan. */
import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { UserError } from "../base/user-error";
import { makePrivateFolder, PROJECT_FOLDER } from "../contracts/project-folder";
import type { StackRun, StackRunOptions } from "../deploy/stack-run";
import type { Stack } from "../deploy/synth";
import { warn, withProgress } from "./output";
import { stoppingGently } from "./stopping";
import { type VariableFlags, withVariableOptions } from "./variable-options";

export interface PlanFlags extends VariableFlags {
  readonly changed?: boolean;
}

type PlanUser = (run: StackRun, signal: AbortSignal) => Promise<void>;

const APP_START_MS = 50;

export function withPlanOptions(command: Command): Command {
  return withVariableOptions(command)
    .argument("[stacks...]", "these stacks and those that they depend on; '*' is a wildcard (default: the only one)")
    .option("--changed", "plan only what differs from the last deploy from this folder, and look for no drift");
}

/** The files that `cdktf deploy` would pass to Terraform, in its order. */
function variableFiles(project: string, given: readonly string[] = []): string[] {
  const missing = given.find((file) => !existsSync(file));
  if (missing) throw new UserError(`--var-file names ${missing}, which does not exist.`);
  const names = readdirSync(project).sort();
  const found = [/^terraform\.tfvars(\.json)?$/, /\.auto\.tfvars(\.json)?$/].flatMap((pattern) =>
    names.filter((name) => pattern.test(name)),
  );
  return [...found, ...given];
}

export function namesMatching(stacks: readonly Stack[], patterns: readonly string[]): string[] {
  const names = stacks.map(({ name }) => name);
  if (patterns.length === 0 && names.length > 1)
    throw new UserError(`The app has the stacks ${names.join(", ")}. Name the ones that you mean, or '*' for all.`);
  return patterns.flatMap((pattern) => {
    const wildcard = new RegExp(`^${pattern.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*")}$`);
    const found = names.filter((name) => wildcard.test(name));
    return found.length > 0 ? found : pattern;
  });
}

export type ProjectOptions = Omit<StackRunOptions, "onlyChanged"> & {
  readonly project: string;
  readonly outdir: string;
};

export async function projectOptions(flags: VariableFlags, signal: AbortSignal): Promise<ProjectOptions> {
  const { readProjectSettings } = await import("../deploy/synth.js");
  const project = process.cwd();
  return {
    project,
    outdir: path.resolve(project, readProjectSettings(project).output),
    env: process.env,
    signal,
    variables: flags.var ?? [],
    variableFiles: variableFiles(project, flags.varFile),
    folder: path.join(project, PROJECT_FOLDER, "deploys"),
  };
}

/** Synthesizes the app in this folder, and hands `use` each chosen stack once it is planned. */
export function eachPlan(patterns: readonly string[], flags: PlanFlags, use: PlanUser): Promise<void> {
  return stoppingGently("go on", (signal) => planEach(patterns, flags, use, signal));
}

async function planEach(
  patterns: readonly string[],
  flags: PlanFlags,
  use: PlanUser,
  signal: AbortSignal,
): Promise<void> {
  const { choose, synthesize } = await import("../deploy/synth.js");
  const options = {
    ...(await projectOptions(flags, signal)),
    onlyChanged: flags.changed ?? false,
    readsRollbacks: true,
  };
  const [stacks, { StackRun }] = await Promise.all([
    withProgress("Synthesizing", () => synthesize({ ...options, warn })),
    // The rest of this program loads while the app runs.
    sleep(APP_START_MS)
      .then(() => import("../deploy/changes/index.js"))
      .then(() => import("../deploy/stack-run.js")),
  ]);
  await makePrivateFolder(options.folder);
  for (const stack of choose(stacks, namesMatching(stacks, patterns))) {
    const run = new StackRun(stack, options);
    try {
      await withProgress(`Planning ${stack.name}`, () => run.plan());
      await use(run, signal);
    } finally {
      await run.discard();
    }
  }
}
