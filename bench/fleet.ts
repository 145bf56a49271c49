/** A folder of functions, and the timed steps that take it to a local cluster. */
import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { buildSync } from "esbuild";
import { packageFile } from "../src/base/package-file";
import { type LocalCluster, startLocalCluster } from "../src/local/cluster";
import { cleanEnv } from "../test/support/terraform";
import type { AppInput, Variant } from "./app";
import { awaitFullPools } from "./pools";

/** Compiled beforehand, so that no TypeScript loader is timed. */
const APP = packageFile("node_modules/.cache/cdktf-fission-bench/app.cjs");
buildSync({
  entryPoints: [packageFile("bench/app.ts")],
  outfile: APP,
  format: "cjs",
  platform: "node",
  supported: { "dynamic-import": false },
});

export async function timed(
  command: string,
  args: string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<{ seconds: number; stdout: string }> {
  const started = performance.now();
  const { stdout } = await promisify(execFile)(command, args, { cwd, env, maxBuffer: Infinity });
  return { seconds: (performance.now() - started) / 1000, stdout };
}

/** A cluster with Fission. */
export type BenchCluster = Pick<LocalCluster, "env" | "routerUrl" | "stop">;

export class Fleet {
  readonly directory = fs.mkdtempSync(path.join(os.tmpdir(), "cdktf-fission-bench-"));
  readonly functions: string[];
  private cluster?: BenchCluster;

  constructor(
    readonly variant: Variant,
    size: number,
    private readonly settings: Pick<AppInput, "verify" | "requestsPerPod" | "jwksUrl"> = {},
  ) {
    this.functions = Array.from({ length: size }, (_, index) => `fn${index}`);
    for (const name of this.functions) {
      this.write(`${name}/main.py`, `def main() -> str:\n    return "${name}"\n`);
      for (const helper of ["a", "b", "c", "d"]) {
        const lines = Array.from({ length: 40 }, (_, line) => `${helper}_${line} = "${name} ${line * 7919}"\n`);
        this.write(`${name}/helper_${helper}.py`, lines.join(""));
      }
    }
  }

  write(file: string, content: string | Buffer): void {
    fs.mkdirSync(path.dirname(path.join(this.directory, file)), { recursive: true });
    fs.writeFileSync(path.join(this.directory, file), content);
  }

  /** In a new process, from its start to its exit. */
  async synth(): Promise<{ seconds: number; peakBytes: number }> {
    const { seconds, stdout } = await timed(process.execPath, [APP, this.input], this.directory, this.env);
    return { seconds, peakBytes: Number(stdout) };
  }

  /** Readies Terraform for `cluster`, or for a cluster of its own with these CRDs. */
  async prepare(cluster: string | BenchCluster): Promise<void> {
    const directory = path.join(this.directory, "cluster");
    this.cluster =
      typeof cluster === "string" ? await startLocalCluster({ directory, crdsDirectory: cluster }) : cluster;
    await this.synth();
    await this.terraform("init");
  }

  apply(): Promise<number> {
    return this.terraform("apply", "-auto-approve");
  }

  /** Fails unless the plan is empty. */
  emptyPlan(): Promise<number> {
    return this.terraform("plan", "-detailed-exitcode");
  }

  async changeOne(release: number): Promise<number> {
    this.edit(release);
    await this.synth();
    return this.apply();
  }

  /** Returns what the first function now answers. */
  edit(release: number): string {
    this.write("fn0/main.py", `def main() -> str:\n    return "release ${release}"\n`);
    return `release ${release}`;
  }

  /** `cdktf-fission deploy`, from its start to its exit. */
  async deploy(...flags: string[]): Promise<number> {
    this.write("cdktf.json", JSON.stringify({ app: 'exec "$BENCH_NODE" "$BENCH_APP" "$BENCH_INPUT"', output: "out" }));
    const env = { ...this.env, BENCH_NODE: process.execPath, BENCH_APP: APP, BENCH_INPUT: this.input };
    const args = [packageFile("dist/src/cli/main.js"), "deploy", "--auto-approve", ...flags];
    return (await timed(process.execPath, args, this.directory, env)).seconds;
  }

  /** `cdktf-fission rollback`, from a folder that has no project. */
  async rollBackFirst(): Promise<number> {
    const args = [packageFile("dist/src/cli/main.js"), "rollback", "bench-fn0", "--auto-approve"];
    return (await timed(process.execPath, args, path.join(this.directory, "fn0"), this.env)).seconds;
  }

  destroy(): Promise<number> {
    return this.terraform("destroy", "-auto-approve");
  }

  async callFirst(): Promise<string> {
    return (await fetch(`${this.cluster?.routerUrl}/fn0`)).text();
  }

  /** Gives the first function a pod, so that a change has one to remove. Returns its answer. */
  async warmFirst(): Promise<string> {
    const answer = await this.callFirst();
    await awaitFullPools(this.cluster!.env.KUBE_CONFIG_PATH!);
    return answer;
  }

  get stateBytes(): number {
    return fs.statSync(path.join(this.directory, "terraform.tfstate")).size;
  }

  async remove(): Promise<void> {
    await this.cluster?.stop();
    fs.rmSync(this.directory, { recursive: true, force: true });
  }

  private get input(): string {
    const { variant, directory, functions, settings } = this;
    return JSON.stringify({ variant, directory, functions, ...settings } satisfies AppInput);
  }

  private get env(): NodeJS.ProcessEnv {
    // Nothing here calls a registry, and each Node process would parse that whole bundle.
    return { ...cleanEnv({ ...this.cluster?.env, HOME: this.directory }), NODE_EXTRA_CA_CERTS: undefined };
  }

  private async terraform(...args: string[]): Promise<number> {
    const { env } = this;
    return (await timed(env.TERRAFORM_BINARY_NAME ?? "", args, path.join(this.directory, "out/stacks/bench"), env))
      .seconds;
  }
}
