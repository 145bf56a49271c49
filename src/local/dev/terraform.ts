import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { UserError } from "../../user-error";
import type { Log } from "../log";
import { runProcess, startProcess } from "../processes";
import type { Stack } from "./synth";
import type { TerraformConfig } from "./terraform-config";

/** Terraform needs this long to record what it has just created. */
const INTERRUPT_GRACE_MS = 15_000;

interface Diagnostic {
  readonly severity: string;
  readonly summary: string;
  readonly detail: string;
  readonly address?: string;
  /** Its `context` is where in the configuration, as in `resource.type.name.argument`. */
  readonly snippet?: { readonly context?: string | null };
}

/** The construct that Terraform complains of, and its address. */
function subjectOf({ address, snippet }: Diagnostic, config: TerraformConfig): string | undefined {
  const [, kind = "resource", type = "", name = ""] =
    /^(?:(data|resource)\.)?([\w-]+)\.([\w-]+)/.exec(address ?? snippet?.context ?? "") ?? [];
  const comment = config[kind as "data" | "resource"]?.[type]?.[name]?.["//"] as
    { metadata?: { path?: string } } | undefined;
  return comment?.metadata?.path ? `${comment.metadata.path} (${address ?? `${type}.${name}`})` : address;
}

/** A line of `terraform apply -json`. */
interface Message {
  readonly type?: string;
  readonly "@message": string;
  readonly hook?: { readonly action?: string };
  readonly diagnostic?: Diagnostic;
  readonly outputs?: Record<string, { sensitive: boolean; value?: unknown }>;
}

export interface TerraformOptions {
  readonly env: NodeJS.ProcessEnv;
  readonly variables: readonly string[];
  readonly variableFiles: readonly string[];
  readonly signal: AbortSignal;
  readonly log: Log;
}

/** Applies stacks, and says in a line each what changed. */
export class Terraform {
  /** By stack: the part of the configuration that `init` last ran for. */
  private readonly initialized = new Map<string, string>();

  constructor(private readonly options: TerraformOptions) {}

  /** Returns the stack's outputs as text. */
  async apply({
    name,
    directory,
    config,
  }: Pick<Stack, "name" | "directory" | "config">): Promise<Record<string, string>> {
    const { env, signal, log, variables, variableFiles } = this.options;
    const binary = env.TERRAFORM_BINARY_NAME!;
    await mkdir(directory, { recursive: true });
    await writeFile(path.join(directory, "cdk.tf.json"), JSON.stringify(config, null, 2));
    const installed = JSON.stringify([config.terraform, config.module]);
    if (this.initialized.get(name) !== installed) {
      const args = ["init", "-input=false", "-no-color", "-upgrade", "-reconfigure"];
      const { code, output } = await runProcess(binary, args, { cwd: directory, env, signal });
      if (code !== 0) throw new UserError(`terraform init failed for stack ${name}:\n${output}`);
      this.initialized.set(name, installed);
    }

    const problems: string[] = [];
    const outputs: Record<string, string> = {};
    const onLine = (line: string): void => {
      if (!/^\{".*\}$/.test(line)) return void problems.push(line);
      const { type, "@message": text, hook, diagnostic, outputs: values } = JSON.parse(line) as Message;
      if (/^apply_(complete|progress)$/.test(type ?? "") && hook?.action !== "read")
        log(text.replace(/ \[id=.*\]$/, ""));
      if (diagnostic?.severity === "error") {
        problems.push(
          [subjectOf(diagnostic, config), diagnostic.summary].filter(Boolean).join(": "),
          diagnostic.detail,
        );
      }
      for (const [key, { sensitive, value }] of Object.entries(values ?? {})) {
        if (key.startsWith("cross-stack-output-")) continue;
        outputs[key] = sensitive ? "(sensitive)" : typeof value === "string" ? value : JSON.stringify(value);
      }
    };
    // Terraform refuses a -var that the stack does not declare, and an app's stacks declare different ones.
    const values = Object.fromEntries(variables.map((pair) => `TF_VAR_${pair}`.split(/=(.*)/s, 2) as [string, string]));
    const files = variableFiles.map((file) => `-var-file=${path.resolve(file)}`);
    signal.throwIfAborted();
    const applying = startProcess(binary, ["apply", "-auto-approve", "-json", ...files], {
      cwd: directory,
      env: { ...env, ...values },
      onLine,
    });
    const interrupt = (): void => void applying.stop(INTERRUPT_GRACE_MS);
    signal.addEventListener("abort", interrupt);
    const code = await applying.exited.finally(() => signal.removeEventListener("abort", interrupt));
    if (code !== 0) throw new UserError(`Stack ${name} did not deploy:\n${problems.filter(Boolean).join("\n")}`);
    return outputs;
  }
}
