/** A stack's frame is what Terraform needs to destroy it: its backend and providers, with all that those read. */
import { existsSync } from "node:fs";
import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { UserError } from "../base/user-error";
import { closure, graphOf, PROVIDERS } from "../contracts/config-graph";
import { emptyDescription } from "../contracts/stack-description";
import {
  type BlockJson,
  CONFIG_FILE,
  CROSS_STACK_PREFIX,
  entriesOf,
  type TerraformConfig,
  writeConfig,
} from "../contracts/terraform-config";
import { EXCERPT_GUARD, only } from "./excerpt";
import { seal, type Sealed, unseal } from "./seal";
import { inDependencyOrder, type Stack } from "./synth";
import { Terraform, type TerraformOptions } from "./terraform";

const SUFFIX = ".frame.json";

/** A backend's `key` is a path. */
const CREDENTIAL = /password|passphrase|token|secret|credentials|conn_str|http_auth|private_key|.+_key$/i;

/**
 * Pipelines cache the folder of frames, and any argument of a provider may hold a secret. So those are sealed with the
 * state's lineage, which only a reader of the state knows. The backend has to be in the open.
 */
interface Frame {
  readonly terraform: TerraformConfig["terraform"];
  readonly providers: Sealed;
  readonly dependencies: readonly string[];
  /** The addresses of the resources with `prevent_destroy`, which Terraform cannot heed without their blocks. */
  readonly guarded: readonly string[];
}

/** With `providers`, its `config` has only the backend. See `withProviders`. */
export type RememberedStack = Stack & Partial<Pick<Frame, "guarded" | "providers">>;

/** One that was written down may have expired, and would hide the one in the environment. */
function withoutCredentials(key: string, value: unknown): unknown {
  // The kubernetes backend's `secret_suffix` is part of a name.
  const isLiteral = typeof value === "string" && !value.includes("${") && key !== "secret_suffix";
  return isLiteral && CREDENTIAL.test(key) ? undefined : value;
}

function inTheOpen(key: string, value: unknown): unknown {
  if (key === "exec" || key === "headers") return undefined;
  return withoutCredentials(key, typeof value === "string" ? value.replace(/(?<=^\w+:\/\/)[^/]*@/, "") : value);
}

function providersOf(config: TerraformConfig): TerraformConfig {
  const graph = graphOf(config);
  const blocks = only(
    config,
    closure([PROVIDERS], (address) => graph.get(address)?.needs ?? []),
  );
  const text = JSON.stringify([config.provider, blocks]);
  const used = Object.entries(config.variable ?? {}).filter(([name]) => text.includes(`var.${name}`));
  const variable = used.length > 0 ? Object.fromEntries(used) : undefined;
  return { provider: config.provider, variable, ...blocks };
}

export async function saveFrame(folder: string, { name, config, dependencies }: Stack, lineage: string): Promise<void> {
  const guarded = entriesOf(config.resource)
    .filter(({ block }) => (block.lifecycle as BlockJson | undefined)?.prevent_destroy)
    .map((entry) => `${entry.type}.${entry.name}`);
  const providers = seal(JSON.stringify(providersOf(config), withoutCredentials), lineage);
  const frame: Frame = { terraform: config.terraform, providers, dependencies, guarded };
  await writeFile(path.join(folder, name + SUFFIX), JSON.stringify(frame, inTheOpen));
}

/** The stack with all of its frame. That takes a look at its state. */
export async function withProviders(stack: RememberedStack, options: TerraformOptions): Promise<Stack> {
  const { name, directory, config, providers } = stack;
  if (!providers) return stack;
  await writeConfig(directory, config);
  const terraform = new Terraform(stack, options);
  // Left there, it would pass for the last synth.
  const read = terraform.init().then(() => terraform.state());
  const { lineage } = await read.finally(() => rm(path.join(directory, CONFIG_FILE)));
  const text = lineage ? unseal(providers, lineage) : "{}";
  if (text) return { ...stack, config: { ...config, ...(JSON.parse(text) as TerraformConfig) } };
  throw new UserError(
    `The last deploy of ${name} from this folder had another state, so its providers may not be this one's. Check TF_WORKSPACE, or run this on a commit that synthesizes.`,
  );
}

async function readJson<T>(file: string): Promise<T | undefined> {
  return existsSync(file) ? (JSON.parse(await readFile(file, "utf8")) as T) : undefined;
}

/** The stacks as the last synth left them in `outdir`, or else as their last deploy left them in `folder`. */
export async function rememberedStacks(folder: string, outdir: string): Promise<RememberedStack[]> {
  const list = async (directory: string): Promise<string[]> => (existsSync(directory) ? readdir(directory) : []);
  const framed = (await list(folder))
    .filter((file) => file.endsWith(SUFFIX))
    .map((file) => path.basename(file, SUFFIX));
  const stacks: RememberedStack[] = [];
  for (const name of new Set([...framed, ...(await list(path.join(outdir, "stacks")))])) {
    const directory = path.join(outdir, "stacks", name);
    const frame = await readJson<Frame>(path.join(folder, name + SUFFIX));
    const last = await readJson<TerraformConfig>(path.join(directory, CONFIG_FILE));
    const synthesized = last && !last.variable?.[EXCERPT_GUARD.variable] ? last : undefined;
    const read = Object.keys(synthesized?.data?.terraform_remote_state ?? {});
    const dependencies = frame?.dependencies ?? read.map((each) => each.replace(CROSS_STACK_PREFIX, ""));
    const stack = { name, directory, dependencies, description: emptyDescription(name) };
    if (synthesized) stacks.push({ ...stack, config: synthesized });
    else if (frame) stacks.push({ ...stack, ...frame, config: { terraform: frame.terraform } });
  }
  return inDependencyOrder(stacks, ({ name }) => name);
}
