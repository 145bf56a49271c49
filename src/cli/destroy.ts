import type { Command } from "commander";
import { UserError } from "../base/user-error";
import { makePrivateFolder } from "../contracts/project-folder";
import { emptyDescription } from "../contracts/stack-description";
import { changesOf } from "../deploy/changes";
import { DestroyRun } from "../deploy/destroy-run";
import { type RememberedStack, rememberedStacks, withProviders } from "../deploy/frame";
import { choose, type Stack, synthesize } from "../deploy/synth";
import { confirm } from "./confirm";
import { asText } from "./diff-text";
import { print, printable, warn, withProgress } from "./output";
import { namesMatching, type ProjectOptions, projectOptions } from "./planning";
import { stoppingGently } from "./stopping";
import { type VariableFlags, withVariableOptions } from "./variable-options";

interface Flags extends VariableFlags {
  readonly autoApprove?: boolean;
}

export function register(program: Command): void {
  withVariableOptions(
    program.command("destroy").description("show what the app in this folder has deployed, ask, and remove it"),
  )
    .argument("[stacks...]", "these stacks; '*' is a wildcard (default: the only one)")
    .option("--auto-approve", "do not ask")
    .action((patterns: string[], flags: Flags) =>
      stoppingGently("go on", (signal) => destroy(patterns, flags, signal)),
    );
}

async function findStacks(options: ProjectOptions): Promise<RememberedStack[]> {
  try {
    return await withProgress("Synthesizing", () => synthesize({ ...options, warn: () => {} }));
  } catch (error) {
    options.signal.throwIfAborted();
    if (!(error instanceof UserError)) throw error;
    const stacks = await rememberedStacks(options.folder, options.outdir);
    if (stacks.length === 0) {
      throw new UserError(
        `${error.message}\n\nThis folder has no earlier synth or deploy to say where the state is. Run this on a commit that synthesizes.`,
      );
    }
    warn("The app does not synthesize, so its stacks are taken from the last synth or deploy in this folder.");
    return stacks;
  }
}

/** Each before those that it depends on. */
function inOrder(stacks: readonly Stack[], patterns: readonly string[]): RememberedStack[] {
  const names = namesMatching(stacks, patterns);
  const chosen = choose(stacks, names).filter(({ name }) => names.length === 0 || names.includes(name));
  for (const stack of stacks.filter((each) => !chosen.includes(each))) {
    const needed = stack.dependencies.find((name) => names.includes(name));
    if (needed) throw new UserError(`Stack ${stack.name} depends on ${needed}. Name both, or neither.`);
  }
  return chosen.reverse();
}

async function destroy(patterns: readonly string[], flags: Flags, signal: AbortSignal): Promise<void> {
  const options = await projectOptions(flags, signal);
  const stacks = inOrder(await findStacks(options), patterns);
  for (const { name, guarded = [] } of stacks)
    if (guarded.length > 0)
      throw new UserError(`Stack ${name} was not destroyed: ${guarded.join(", ")} has prevent_destroy.`);
  await makePrivateFolder(options.folder);
  for (const stack of stacks) {
    const { name } = stack;
    const run = new DestroyRun(await withProviders(stack, options), options);
    try {
      await withProgress(`Planning ${name}`, () => run.makePlan());
      const { plan, hasChanges } = run;
      const changes = changesOf(plan, emptyDescription(name), options.project);
      print(asText({ stack: name, hasChanges, lookedForDrift: true, changes }));
      if (!hasChanges) continue;
      if (!flags.autoApprove) await confirm(`Destroy ${name}?`, `Stack ${name} was not destroyed.`, signal);
      await withProgress(`Destroying ${name}`, () => run.apply(() => {}));
      print(printable(`Stack ${name} is destroyed.`));
    } finally {
      await run.discard();
    }
  }
}
