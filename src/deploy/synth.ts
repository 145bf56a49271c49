import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import path from "node:path";
import { readOptionalText } from "../archive/text";
import type { Log } from "../base/log";
import { runProcess } from "../base/processes";
import { messageOf, UserError } from "../base/user-error";
import {
  DESCRIPTION_FILE,
  DESCRIPTION_FORMAT,
  emptyDescription,
  type StackDescription,
} from "../contracts/stack-description";
import type { TerraformConfig } from "../contracts/terraform-config";

export interface ProjectSettings {
  readonly app: string;
  readonly output: string;
  readonly context?: object;
  /** The entries of `terraformModules` whose source is a relative path. */
  readonly localModules: readonly unknown[];
}

interface ManifestEntry {
  readonly name: string;
  readonly constructPath: string;
  readonly workingDirectory: string;
  readonly synthesizedStackPath: string;
  readonly dependencies: readonly string[];
  readonly annotations: readonly { constructPath: string; level: string; message: string }[];
}

export interface Stack {
  readonly name: string;
  readonly directory: string;
  readonly config: TerraformConfig;
  readonly description: StackDescription;
  /** The names of the stacks that must be deployed first. */
  readonly dependencies: readonly string[];
}

export function readProjectSettings(project: string): ProjectSettings {
  const file = path.join(project, "cdktf.json");
  const text = readOptionalText(file);
  if (text === undefined) {
    throw new UserError(
      `${project} has no cdktf.json. Run this in a CDKTF project, or make one with \`cdktf-fission init DIR\`.`,
    );
  }
  let settings: (Partial<ProjectSettings> & { terraformModules?: unknown }) | null;
  try {
    settings = JSON.parse(text) as typeof settings;
  } catch (error) {
    throw new UserError(`${file} is not valid JSON (${messageOf(error)}). Correct it.`);
  }
  const { app, output = "cdktf.out", context, terraformModules } = settings ?? {};
  if (typeof app !== "string" || !app) throw new UserError(`${file} needs an "app" command. Correct it.`);
  if (typeof output !== "string") throw new UserError(`${file} has an "output" that is no path. Correct it.`);
  if (context !== undefined && context?.constructor !== Object)
    throw new UserError(`${file} has a "context" that is no object. Correct it.`);
  const localModules = Array.isArray(terraformModules) ? terraformModules.filter(isLocalModule) : [];
  return { app, output, context, localModules };
}

function isLocalModule(entry: string | { source?: unknown } | null): boolean {
  return /^\.\.?\//.test(String(typeof entry === "string" ? entry : entry?.source));
}

export interface SynthOptions {
  readonly project: string;
  readonly outdir: string;
  readonly env: NodeJS.ProcessEnv;
  readonly signal: AbortSignal;
  readonly warn: Log;
  /** The ids of the library's warnings that do not apply to this run. */
  readonly mootWarnings?: readonly string[];
}

/** Runs the project's app as `cdktf synth` would. Returns its stacks, each after those that it depends on. */
export async function synthesize({
  project,
  outdir,
  env,
  signal,
  warn,
  mootWarnings = [],
}: SynthOptions): Promise<Stack[]> {
  const settings = readProjectSettings(project);
  const { app } = settings;
  const manifestFile = path.join(outdir, "manifest.json");
  await mkdir(path.join(outdir, "stacks"), { recursive: true });
  // A stack that has lost its last Fission construct writes no description, and must not keep an old one.
  const descriptions = (await readdir(path.join(outdir, "stacks"))).map((name) =>
    path.join(outdir, "stacks", name, DESCRIPTION_FILE),
  );
  await Promise.all([manifestFile, ...descriptions].map((file) => rm(file, { force: true })));
  const { code, output } = await runProcess("/bin/sh", ["-c", app], {
    cwd: project,
    env: appEnvironment(settings, { project, outdir, env }),
    signal,
  });
  signal.throwIfAborted();
  if (code !== 0) throw new UserError(`The app failed (${app}):\n${withoutLibraryFrames(output)}`);
  if (!existsSync(manifestFile)) {
    throw new UserError(`The app wrote nothing to ${outdir}. Call app.synth(), and do not give the App an outdir.`);
  }

  const manifest = await readJson<{ stacks: Record<string, ManifestEntry> }>(manifestFile);
  const stacks: Stack[] = [];
  const entries = Object.values(manifest.stacks);
  for (const entry of inDependencyOrder(entries, ({ constructPath }) => constructPath)) {
    const errors = entry.annotations.filter(({ level }) => level.endsWith("error"));
    if (errors.length > 0)
      throw new UserError(errors.map(({ constructPath, message }) => `${constructPath}: ${message}`).join("\n"));
    const stack = await readStack(outdir, entry);
    warningsOf(entry, stack.description, mootWarnings).forEach((line) => warn(line));
    const needed = entries.filter(({ constructPath }) => entry.dependencies.includes(constructPath));
    stacks.push({ ...stack, dependencies: needed.map(({ name }) => name) });
  }
  return stacks;
}

/** The variables that cdktf-cli gives an app. */
function appEnvironment(
  { context, localModules }: ProjectSettings,
  { project, outdir, env }: Pick<SynthOptions, "project" | "outdir" | "env">,
): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith("TF_VAR_"))),
    PATH: [path.join(project, "node_modules", ".bin"), env.PATH].join(path.delimiter),
    // Generated provider bindings need it.
    NODE_OPTIONS: env.NODE_OPTIONS || "--max-old-space-size=4096",
    CDKTF_OUTDIR: outdir,
    CDKTF_CONTEXT_JSON: JSON.stringify({ ...(context ?? contextIn(env)), cdktfRelativeModules: localModules }),
  };
}

function contextIn({ CDKTF_CONTEXT_JSON }: NodeJS.ProcessEnv): object {
  try {
    return JSON.parse(CDKTF_CONTEXT_JSON || "{}") as object;
  } catch (error) {
    throw new UserError(`CDKTF_CONTEXT_JSON is not valid JSON (${messageOf(error)}). Correct it, or unset it.`);
  }
}

/** The stacks that `names` has and those that they depend on, or all if it has none. */
export function choose(stacks: readonly Stack[], names: readonly string[]): readonly Stack[] {
  const chosen = new Set(names);
  for (const name of chosen) {
    const stack = stacks.find((each) => each.name === name);
    if (!stack)
      throw new UserError(`The app has no stack "${name}". It has ${stacks.map((each) => each.name).join(", ")}.`);
    stack.dependencies.forEach((dependency) => chosen.add(dependency));
  }
  return names.length > 0 ? stacks.filter(({ name }) => chosen.has(name)) : stacks;
}

async function readJson<T>(file: string): Promise<T> {
  return JSON.parse(await readFile(file, "utf8")) as T;
}

async function readStack(
  outdir: string,
  { name, workingDirectory, synthesizedStackPath }: ManifestEntry,
): Promise<Omit<Stack, "dependencies">> {
  if (!synthesizedStackPath.endsWith(".json")) {
    throw new UserError(
      `Stack ${name} is synthesized as HCL, which this command cannot read. Remove hclOutput from the App.`,
    );
  }
  const directory = path.join(outdir, workingDirectory);
  const file = path.join(directory, DESCRIPTION_FILE);
  const description = { ...emptyDescription(name), ...(existsSync(file) && (await readJson<StackDescription>(file))) };
  if (description.format !== DESCRIPTION_FORMAT) {
    throw new UserError(
      `Stack ${name} was synthesized by another release of cdktf-fission. Run the project's own, with npx cdktf-fission.`,
    );
  }
  return { name, directory, description, config: await readJson(path.join(outdir, synthesizedStackPath)) };
}

function warningsOf(
  { annotations }: ManifestEntry,
  { warnings }: StackDescription,
  mootIds: readonly string[],
): string[] {
  const moot = new Set(warnings.filter(({ id }) => mootIds.includes(id)).map(({ message }) => message));
  return annotations
    .filter(({ level, message }) => level.endsWith("warn") && !moot.has(message))
    .map(({ constructPath, message }) => `${constructPath}: ${message}`);
}

/** `keyOf` gives what another's `dependencies` calls a stack. */
export function inDependencyOrder<T extends Pick<Stack, "dependencies">>(
  stacks: readonly T[],
  keyOf: (stack: T) => string,
): T[] {
  const ordered = new Set<T>();
  // CDKTF refuses a cycle.
  const visit = (stack: T): void => {
    if (ordered.has(stack)) return;
    stacks.filter((each) => stack.dependencies.includes(keyOf(each))).forEach(visit);
    ordered.add(stack);
  };
  stacks.forEach(visit);
  return [...ordered];
}

function withoutLibraryFrames(output: string): string {
  return output.replace(/^\s+at .*(node:|node_modules\/).*\n?/gm, "").trim();
}
