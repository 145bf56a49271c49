/** Terraform's commands, in one stack's folder. */
import { execFile } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { readOptionalText } from "../archive/text";
import { sha256Hex } from "../base/bytes";
import { runProcess, startProcess } from "../base/processes";
import { messageOf, UserError } from "../base/user-error";
import { localStatePathOf } from "../contracts/terraform-config";
import { EXCERPT_GUARD } from "./excerpt";
import { type Message, parseMessage, problemIn } from "./messages";
import type { Plan } from "./plan";
import { REATTACH_VARIABLE, ResidentProviders } from "./resident-providers";
import { parseState, type State } from "./state";
import type { Stack } from "./synth";

export interface TerraformOptions {
  readonly env: NodeJS.ProcessEnv;
  /** Each as `name=value`. */
  readonly variables: readonly string[];
  readonly variableFiles: readonly string[];
  /** Asks a plan or an apply to stop, and waits for as long as it takes to save its state and release the lock. */
  readonly signal: AbortSignal;
  readonly initFlags?: readonly string[];
}

export interface PlanOutline {
  readonly hasChanges: boolean;
  /** The addresses that go and are not replaced. */
  readonly deletes: readonly string[];
  /** Those that are new, and replace nothing. */
  readonly creates: readonly string[];
}

/** Of `plan -detailed-exitcode`. */
const HAS_CHANGES = 2;

const LOCK_IS_OUTDATED = /\binit\s+-upgrade\b/;

/** What the `remote` and `cloud` backends say where they run Terraform themselves. */
const NO_SAVED_PLANS =
  /(saving a generated|(applying|displaying) a saved) plan is currently not supported|not support saving|saved plans (are )?not (allowed|supported)/i;

const KUBECTL_IS_GONE = /original provider configuration at provider\["[^"]*alekc\/kubectl"\]\.fission/;

export class Terraform {
  readonly env: NodeJS.ProcessEnv;
  private readonly binary: string;
  private readonly residents = new ResidentProviders();
  private attachment: NodeJS.ProcessEnv = {};

  constructor(
    private readonly stack: Pick<Stack, "name" | "directory" | "config">,
    private readonly options: TerraformOptions,
  ) {
    // Terraform refuses a -var that the stack does not declare, and an app's stacks declare different ones.
    const values = options.variables.map((pair) => `TF_VAR_${pair}`.split(/=(.*)/s, 2) as [string, string]);
    // Terraform and its providers live for seconds, so they need not collect garbage as often.
    this.env = { GOGC: "400", ...options.env, ...Object.fromEntries(values) };
    this.binary = options.env.TERRAFORM_BINARY_NAME || "terraform";
  }

  /** Which releases of the providers are in use. */
  get lockFile(): string | undefined {
    return readOptionalText(path.join(this.stack.directory, ".terraform.lock.hcl"));
  }

  private get dataDirectory(): string {
    return path.resolve(this.stack.directory, this.env.TF_DATA_DIR ?? ".terraform");
  }

  /** Until `stopProviders`, its commands share these. Not where the user attaches providers, or wants their logs. */
  async keepProviders(socketFolder: string): Promise<void> {
    const { stack, env, lockFile = "", dataDirectory } = this;
    if (Object.keys(env).some((name) => name === REATTACH_VARIABLE || name.startsWith("TF_LOG"))) return;
    const options = { config: stack.config, directory: stack.directory, lockFile, dataDirectory, socketFolder, env };
    this.attachment = { [REATTACH_VARIABLE]: await this.residents.start(options) };
  }

  async stopProviders(): Promise<void> {
    this.attachment = {};
    await this.residents.stop();
  }

  /** Does nothing if it has run for these providers, modules and backend. */
  async init(): Promise<void> {
    const { name, directory, config } = this.stack;
    const { signal, initFlags = [] } = this.options;
    const marker = path.join(this.dataDirectory, "cdktf-fission-init");
    const wanted = (): string =>
      sha256Hex(
        JSON.stringify([config.terraform, config.module, this.lockFile, this.binary, this.env.TF_CLI_CONFIG_FILE]),
      );
    // A local module can come to need another module or provider while the configuration stays the same.
    const hasLocalModule = Object.values(config.module ?? {}).some(({ source }) => /^\.{0,2}\//.test(String(source)));
    if (!hasLocalModule && readOptionalText(marker) === wanted()) return;
    const run = (...flags: string[]): ReturnType<typeof runProcess> =>
      runProcess(this.binary, ["init", "-input=false", "-no-color", ...flags], {
        cwd: directory,
        env: this.env,
        signal,
      });
    let { code, output } = await run(...initFlags);
    // As with cdktf, the locked releases stay until the stack rules one out.
    if (code !== 0 && LOCK_IS_OUTDATED.test(output)) ({ code, output } = await run(...initFlags, "-upgrade"));
    signal.throwIfAborted();
    if (code === 127)
      throw new UserError(`There is no ${this.binary}. Install Terraform, or set TERRAFORM_BINARY_NAME.`);
    if (code !== 0) throw new UserError(`terraform init failed for stack ${name}:\n${output}`);
    await mkdir(path.dirname(marker), { recursive: true });
    await writeFile(marker, wanted());
  }

  async state(): Promise<State> {
    return parseState(await this.readState());
  }

  /**
   * Saves a plan in `file`, of an excerpt if there are `targets`. Those are refreshed too: `kubernetes_manifest` fails
   * after its write if the object has gained a field that the state lacks, such as Fission's finalizer.
   */
  plan(file: string, targets?: readonly string[]): Promise<PlanOutline> {
    const guard = `-var=${EXCERPT_GUARD.variable}=${EXCERPT_GUARD.value}`;
    return this.savePlan(file, targets ? [guard, ...targets.map((address) => `-target=${address}`)] : []);
  }

  planDestroy(file: string): Promise<PlanOutline> {
    return this.savePlan(file, ["-destroy"]);
  }

  private async savePlan(file: string, more: readonly string[]): Promise<PlanOutline> {
    const files = this.options.variableFiles.map((each) => `-var-file=${path.resolve(each)}`);
    const flags = ["-detailed-exitcode", `-out=${file}`, ...files, ...more];
    const [deletes, creates]: [string[], string[]] = [[], []];
    const { code, problems } = await this.follow("plan", flags, ({ type, change }) => {
      if (type === "planned_change" && change?.action === "delete") deletes.push(change.resource.addr);
      if (type === "planned_change" && change?.action === "create") creates.push(change.resource.addr);
    });
    if (code !== 0 && code !== HAS_CHANGES)
      throw this.failure(`Stack ${this.stack.name} cannot be planned, so nothing has changed:\n${problems}`);
    return { hasChanges: code === HAS_CHANGES, deletes, creates };
  }

  async show(file: string): Promise<Plan> {
    return JSON.parse(await this.read("show", "-json", file)) as Plan;
  }

  async apply(file: string, onMessage: (message: Message) => void, failure = "did not deploy"): Promise<void> {
    const { code, problems } = await this.follow("apply", [file], onMessage);
    // An interrupted Terraform may have left work undone, whatever it exits with.
    if (code !== 0 || this.options.signal.aborted)
      throw this.failure(`Stack ${this.stack.name} ${failure}:\n${problems}`);
  }

  private failure(message: string): UserError {
    if (KUBECTL_IS_GONE.test(message)) {
      return new UserError(
        `Stack ${this.stack.name} was deployed with the applier "kubectl", which it no longer has. Nothing was written. Add previousApplier: "kubectl" to configure for one deploy.`,
      );
    }
    if (!NO_SAVED_PLANS.test(message)) return new UserError(message);
    return new UserError(
      `The backend of stack ${this.stack.name} cannot save a plan, and this command needs one. Use \`cdktf diff\` and \`cdktf deploy\`.\n${message}`,
    );
  }

  /** A file is read as it is, since Terraform would first parse the whole configuration. */
  private async readState(): Promise<string> {
    const { directory, config } = this.stack;
    const file = localStatePathOf(config);
    const selected = path.join(this.dataDirectory, "environment");
    const workspace = this.env.TF_WORKSPACE ?? readOptionalText(selected)?.trim() ?? "default";
    const text = file && workspace === "default" ? readOptionalText(path.resolve(directory, file)) : undefined;
    // OpenTofu may have encrypted it.
    return text?.includes('"outputs"') ? text : this.read("state", "pull");
  }

  private async read(...args: string[]): Promise<string> {
    const env = { ...this.env, ...this.attachment };
    const options = { cwd: this.stack.directory, env, signal: this.options.signal, maxBuffer: Infinity };
    try {
      const running = promisify(execFile)(this.binary, args, options);
      // An apply may be running beside it, and callers wait for that.
      if (running.child.pid) os.setPriority(running.child.pid, os.constants.priority.PRIORITY_LOW);
      return (await running).stdout;
    } catch (error) {
      throw this.failure(`Terraform cannot read stack ${this.stack.name}: ${messageOf(error)}`);
    }
  }

  private async follow(
    command: string,
    args: readonly string[],
    onMessage: (message: Message) => void = () => {},
  ): Promise<{ code: number; problems: string }> {
    const { signal } = this.options;
    const problems: string[] = [];
    const onLine = (line: string): void => {
      const message = parseMessage(line);
      problems.push(...problemIn(message, this.stack.config));
      onMessage(message);
    };
    signal.throwIfAborted();
    const options = { cwd: this.stack.directory, env: { ...this.env, ...this.attachment }, onLine };
    const running = startProcess(this.binary, [command, "-input=false", "-json", ...args], options);
    const interrupt = (): void => void running.child.kill("SIGTERM");
    signal.addEventListener("abort", interrupt);
    const code = await running.exited.finally(() => signal.removeEventListener("abort", interrupt));
    return { code, problems: problems.join("\n") || "Terraform was interrupted." };
  }
}
