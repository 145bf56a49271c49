/** One stack's destroy plan, and the apply of it. */
import { rm } from "node:fs/promises";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { packageFile } from "../base/package-file";
import { runProcess } from "../base/processes";
import { UserError } from "../base/user-error";
import { bookkeepingAddress, bookkeepingAt, type BookkeepingRole, clusterWordOf } from "../contracts/bookkeeping";
import type { ClearInput } from "../contracts/step-inputs";
import { type BlockJson, type TerraformConfig, writeConfig } from "../contracts/terraform-config";
import { objectBefore } from "./changes/objects";
import type { Message } from "./messages";
import type { Attributes, Plan } from "./plan";
import { PlanFile } from "./plan-file";
import type { StackRunOptions } from "./stack-run";
import type { Stack } from "./synth";
import { Terraform } from "./terraform";

/** Has the plan work out settings that hold an expression. */
const CONNECTIONS_OUTPUT = "cdktf-fission-connections";

/** They may hold expressions. */
const connectionsOf = ({ provider }: TerraformConfig): BlockJson[] => [provider?.kubernetes ?? []].flat();

const BRIDGING: readonly (BookkeepingRole | undefined)[] = ["bridge", "guard"];

/** An app that has changed since its deploy would have the `bridge` step make copies of what it has lost. */
function withoutBridge({ resource }: TerraformConfig): TerraformConfig["resource"] {
  if (!resource?.terraform_data) return resource;
  const blocks = Object.entries(resource.terraform_data).map(
    ([name, block]) =>
      [
        name,
        BRIDGING.includes(bookkeepingAt(`terraform_data.${name}`)?.role) ? { ...block, provisioner: undefined } : block,
      ] as const,
  );
  return { ...resource, terraform_data: Object.fromEntries(blocks) };
}

export class DestroyRun {
  hasChanges = false;
  plan: Plan = {};
  private readonly terraform: Terraform;
  private readonly planFile = new PlanFile();

  constructor(
    readonly stack: Stack,
    private readonly options: Omit<StackRunOptions, "onlyChanged">,
  ) {
    this.terraform = new Terraform(stack, options);
  }

  async makePlan(): Promise<void> {
    const { terraform, planFile } = this;
    const { directory, config } = this.stack;
    const value = connectionsOf(config);
    const isDynamic = JSON.stringify(value).includes("${");
    const output = isDynamic ? { ...config.output, [CONNECTIONS_OUTPUT]: { value, sensitive: true } } : config.output;
    await planFile.prepare(this.options.folder);
    await writeConfig(directory, { ...config, output, resource: withoutBridge(config) });
    try {
      await terraform.init();
      await terraform.planDestroy(planFile.path);
      this.plan = await terraform.show(planFile.path);
    } finally {
      await writeConfig(directory, config);
    }
    this.hasChanges = this.plan.resource_changes?.some(({ mode }) => mode === "managed") ?? false;
    this.refuseOtherCluster();
  }

  async apply(onMessage: (message: Message) => void): Promise<void> {
    const { name, config } = this.stack;
    const evaluated = this.plan.prior_state?.values?.outputs?.[CONNECTIONS_OUTPUT]?.value as BlockJson[] | undefined;
    await rm(path.join(this.options.folder, `${name}.deployed.json`), { force: true });
    // First, since the state says where to look.
    for (const connection of evaluated ?? connectionsOf(config)) await this.clear(connection);
    if (this.hasChanges) await this.terraform.apply(this.planFile.path, onMessage, "was not destroyed");
  }

  discard(): Promise<void> {
    return this.planFile.discard();
  }

  private before(role: BookkeepingRole, clusterWord: string): Attributes | undefined {
    const address = bookkeepingAddress(role, clusterWord);
    return this.plan.resource_changes?.find((each) => each.address === address)?.change.before ?? undefined;
  }

  /** Terraform only warns of a failed condition when it destroys, and would then empty the state. */
  private refuseOtherCluster(): void {
    for (const { address } of this.plan.resource_changes ?? []) {
      const found = bookkeepingAt(address);
      if (found?.role !== "cluster" || this.before("record", found.clusterWord)) continue;
      throw new UserError(
        `Stack ${this.stack.name} was deployed to another cluster, so nothing was destroyed. Check the kube context. ` +
          `If that cluster is gone, first run this in ${this.stack.directory}:\n  terraform state rm ${address}`,
      );
    }
  }

  /** Removes what the state does not know: paused triggers, and what unfinished deploys have left. */
  private async clear(connection: BlockJson): Promise<void> {
    const clusterWord = clusterWordOf(connection.alias as string | undefined);
    const [record] = (this.before("record", clusterWord)?.metadata ?? []) as ClearInput["record"][];
    const objects = (this.plan.resource_changes ?? []).map((resource) => objectBefore(resource)?.metadata);
    const namespaces = [...new Set([record, ...objects].flatMap((metadata) => metadata?.namespace ?? []))];
    if (namespaces.length === 0) return;
    const frozen = (role: BookkeepingRole): string => (this.before(role, clusterWord)?.input as string) ?? "";
    const input: ClearInput = {
      ...{ stack: this.stack.name, state: frozen("state"), began: frozen("began"), namespaces },
      record: record && { name: record.name, namespace: record.namespace },
    };
    const env = {
      ...this.terraform.env,
      FISSION_CONNECTION: JSON.stringify(connection),
      FISSION_STEP_INPUT: gzipSync(JSON.stringify(input)).toString("base64"),
      FISSION_WHEN_UNABLE: "fail",
    };
    const options = { cwd: this.stack.directory, env, signal: this.options.signal };
    const { code, output } = await runProcess(process.execPath, [packageFile("dist/deploy-step.js"), "clear"], options);
    if (code !== 0) throw new UserError(`Stack ${this.stack.name} was not destroyed:\n${output}`);
  }
}
