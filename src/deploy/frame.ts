/** A stack's frame is what Terraform needs to destroy it: its backend and providers, with all that those read. */
import { existsSync } from "node:fs";
import { readdir, readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { closure, graphOf, PROVIDERS } from "../config-graph";
import { emptyDescription } from "../stack-description";
import { type Block, entriesOf, type TerraformConfig } from "../terraform-config";
import { EXCERPT_GUARD, only } from "./excerpt";
import { inDependencyOrder, type Stack } from "./synth";

const SUFFIX = ".frame.json";

/** Pipelines cache the folder of frames. A backend's `key` is a path. */
const CREDENTIAL = /password|token|secret|credentials|conn_str|.+_key$/i;

interface Frame {
  readonly config: TerraformConfig;
  readonly dependencies: readonly string[];
  /** The addresses of the resources with `prevent_destroy`. Their blocks may hold secrets. */
  readonly guarded: readonly string[];
}

/** Terraform cannot heed the `prevent_destroy` of what is `guarded`, since `config` lacks those blocks. */
export type RememberedStack = Stack & Partial<Pick<Frame, "guarded">>;

function withoutCredentials(key: string, value: unknown): unknown {
  // The kubernetes backend's `secret_suffix` is part of a name.
  const isLiteral = typeof value === "string" && !value.includes("${") && key !== "secret_suffix";
  return isLiteral && CREDENTIAL.test(key) ? undefined : value;
}

function frameOf(config: TerraformConfig): TerraformConfig {
  const graph = graphOf(config);
  const blocks = only(
    config,
    closure([PROVIDERS], (address) => graph.get(address)?.needs ?? []),
  );
  const text = JSON.stringify([config.provider, blocks]);
  const used = Object.entries(config.variable ?? {}).filter(([name]) => text.includes(`var.${name}`));
  const variable = used.length > 0 ? Object.fromEntries(used) : undefined;
  return { terraform: config.terraform, provider: config.provider, variable, ...blocks };
}

export async function saveFrame(folder: string, { name, config, dependencies }: Stack): Promise<void> {
  const guarded = entriesOf(config.resource)
    .filter(({ block }) => (block.lifecycle as Block | undefined)?.prevent_destroy)
    .map((entry) => `${entry.type}.${entry.name}`);
  const frame: Frame = { config: frameOf(config), dependencies, guarded };
  await writeFile(path.join(folder, name + SUFFIX), JSON.stringify(frame, withoutCredentials));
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
    const last = await readJson<TerraformConfig>(path.join(directory, "cdk.tf.json"));
    const config = last && !last.variable?.[EXCERPT_GUARD.variable] ? last : frame?.config;
    const read = Object.keys(config?.data?.terraform_remote_state ?? {});
    const dependencies = frame?.dependencies ?? read.map((each) => each.replace("cross-stack-reference-input-", ""));
    const guarded = config === last ? undefined : frame?.guarded;
    if (config) stacks.push({ name, directory, config, dependencies, guarded, description: emptyDescription(name) });
  }
  return inDependencyOrder(stacks, ({ name }) => name);
}
