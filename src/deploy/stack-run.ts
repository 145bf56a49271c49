/** One stack's plan, and the apply of that very plan. `diff`, `deploy` and `dev` all go this way. */
import { readFile, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { readOptionalText } from "../archive/text";
import { UserError } from "../base/user-error";
import { bookkeepingAt } from "../contracts/bookkeeping";
import { blockOf } from "../contracts/config-graph";
import { readsRollbacks } from "../contracts/rollbacks";
import { writeConfig } from "../contracts/terraform-config";
import { ChangeFinder, type Fingerprint, type Scope } from "./changed";
import { saveFrame } from "./frame";
import type { Message } from "./messages";
import type { Plan } from "./plan";
import { PlanFile } from "./plan-file";
import type { State } from "./state";
import type { Stack } from "./synth";
import { type PlanOutline, Terraform, type TerraformOptions } from "./terraform";

export interface StackRunOptions extends TerraformOptions {
  /** A private folder, for the record of the last deploy. */
  readonly folder: string;
  readonly onlyChanged: boolean;
  /** Whether a plan of the changes also reads which functions are rolled back, for `show`. */
  readonly readsRollbacks?: boolean;
}

/** What the last deploy from here was given, and the state that it left. */
interface DeployRecord extends Fingerprint {
  readonly state: string;
  readonly hashes: State["hashes"];
}

/** The variables by which Terraform and the Kubernetes providers can be aimed elsewhere. */
const STEERING = /^(TF_VAR_|TF_WORKSPACE$|TF_CLI_ARGS|KUBE|TERRAFORM_BINARY_NAME$)/;

const NO_CHANGES: PlanOutline = { hasChanges: false, deletes: [], creates: [] };

export class StackRun {
  scope: Scope = { type: "full" };
  hasChanges = false;
  /** After the apply: the outputs, the sensitive ones too. */
  values: State["values"] = {};
  private readonly terraform: Terraform;
  private readonly planFile = new PlanFile();
  private readonly recordFile: string;
  private isSaved = false;
  private finder!: ChangeFinder;

  constructor(
    readonly stack: Stack,
    private readonly options: StackRunOptions,
  ) {
    this.terraform = new Terraform(stack, options);
    this.recordFile = path.join(options.folder, `${stack.name}.deployed.json`);
  }

  async plan(): Promise<void> {
    const { terraform, stack } = this;
    await this.planFile.prepare(this.options.folder);
    await terraform.init();
    this.finder = new ChangeFinder(stack, await this.inputs());
    if (this.options.onlyChanged) this.scope = await this.planChanged();
    if (this.scope.type !== "full") return;
    await terraform.stopProviders();
    this.accept(await terraform.plan(this.planFile.path));
    this.isSaved = true;
  }

  async show(): Promise<Plan> {
    return this.isSaved ? this.terraform.show(this.planFile.path) : {};
  }

  /** Returns the stack's outputs. */
  async apply(onMessage: (message: Message) => void): Promise<State["outputs"]> {
    if (this.hasChanges) {
      await rm(this.recordFile, { force: true });
      await this.terraform.apply(this.planFile.path, onMessage).catch(async (error: unknown) => {
        await this.noteFrame().catch(() => {});
        throw error;
      });
    }
    const { version, outputs, values, hashes } = await this.noteFrame();
    this.values = values;
    await writeFile(
      this.recordFile,
      JSON.stringify({ ...this.finder.fingerprint, state: version, hashes } satisfies DeployRecord),
    );
    return outputs;
  }

  /** A saved plan holds secrets. */
  async discard(): Promise<void> {
    await this.terraform.stopProviders().finally(() => this.planFile.discard());
  }

  private async noteFrame(): Promise<State> {
    const state = await this.terraform.state();
    if (state.lineage) await saveFrame(this.options.folder, this.stack, state.lineage);
    return state;
  }

  /** The stack's own guard cannot judge a state from an earlier release, or a switch of only some constructs. */
  private accept({ hasChanges, deletes }: PlanOutline): void {
    const deleted = new Set(deletes.map(blockOf));
    for (const { address, hasSuffix, construct } of this.stack.description.objects) {
      const previous = address.startsWith("kubectl_") ? "kubernetes" : "kubectl";
      if (hasSuffix || !deleted.has(address.replace(/^[a-z]+/, previous))) continue;
      throw new UserError(
        `${construct} was deployed with the applier "${previous}", and this deploy would delete it. Nothing was written. Add previousApplier: "${previous}" to configure for one deploy.`,
      );
    }
    this.hasChanges = hasChanges;
  }

  private async inputs(): Promise<unknown> {
    const { env, lockFile } = this.terraform;
    const variables = Object.entries(env).filter(([name]) => STEERING.test(name));
    const files = await Promise.all(this.options.variableFiles.map((file) => readFile(file, "base64")));
    return [variables.sort(), files, lockFile];
  }

  private lastDeploy(): DeployRecord | undefined {
    try {
      return JSON.parse(readOptionalText(this.recordFile) ?? "") as DeployRecord;
    } catch {
      return undefined;
    }
  }

  private async planChanged(): Promise<Scope> {
    const last = this.lastDeploy();
    if (!last) return { type: "full", reason: "no deploy of it from this folder is known to have ended well" };
    const scope = this.finder.since(last);
    if (scope.type === "full") return scope;
    // Side by side, since the state is nearly always as it was left.
    const [state, planned] = await Promise.allSettled([this.terraform.state(), this.planTargets(scope.targets, last)]);
    if (state.status === "rejected") throw state.reason;
    if (state.value.version !== last.state)
      return { type: "full", reason: "its state has changed since the last deploy from this folder" };
    if (planned.status === "rejected") throw planned.reason;
    // To Terraform, all that the excerpt leaves out is gone from the stack. Only the targets keep it from those.
    const stray = planned.value.deletes.find((address) => !scope.targets.includes(blockOf(address)));
    if (stray) return { type: "full", reason: `a plan of the changes reached ${stray}, which is not among them` };
    if (planned.value.creates.some((address) => bookkeepingAt(address)?.role === "receipt" && address in last.blocks))
      return { type: "full", reason: "this cluster does not show that the last deploy has ended" };
    this.accept(planned.value);
    return scope;
  }

  private async planTargets(changed: readonly string[], last: DeployRecord): Promise<PlanOutline> {
    const { directory, config, description } = this.stack;
    const read = this.options.readsRollbacks ? description.bookkeeping.map(({ address }) => address) : [];
    const targets = [...new Set([...changed, ...read.filter(readsRollbacks)])];
    if (targets.length === 0) return NO_CHANGES;
    const starting = this.terraform.keepProviders(this.planFile.folder);
    const excerpt = this.finder.excerptFor(targets, last, last.hashes);
    await Promise.all([starting, writeConfig(directory, excerpt.config)]);
    const planning = this.terraform.plan(this.planFile.path, excerpt.targets);
    const outline = await planning.finally(() => writeConfig(directory, config));
    this.isSaved = true;
    return changed.length > 0 ? outline : NO_CHANGES;
  }
}
