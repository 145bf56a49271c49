/** A project whose app and Terraform are shell scripts, so that a test decides when an apply ends, and how. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished } from "vitest";
import { packageFile } from "../../src/base/package-file";
import { eventually } from "../local/fixture";
import { folder, writeTree } from "../support/files";

const STACK = { name: "app", constructPath: "app", dependencies: [], annotations: [] };
const MANIFEST = {
  stacks: { app: { ...STACK, workingDirectory: "stacks/app", synthesizedStackPath: "stacks/app/cdk.tf.json" } },
};

/** Like the real one, it gives up at a second signal. An apply ends once the file `end` holds its exit code. */
const TERRAFORM = `#!/bin/sh
cd "$HOME"
case $1 in
plan)
  if [ -e refusal ]; then cat refusal; exit 1; fi
  for flag; do case $flag in -out=*) echo secret > "\${flag#-out=}"; printf %s "\${flag#-out=}" > planned;; esac; done
  exit 2;;
show) echo '{}';;
apply)
  trap 'if [ -e interrupted ]; then exit 1; fi; : > interrupted' INT TERM
  : > applying
  until [ -s end ]; do sleep 0.02; done
  : > saved
  exit "$(cat end)";;
esac`;

export class FakeProject {
  readonly directory = folder({
    "cdktf.json": JSON.stringify({ app: "env > app-env; cp manifest.json cdktf.out" }),
    "manifest.json": JSON.stringify(MANIFEST),
    "cdktf.out/stacks/app/cdk.tf.json": "{}",
    terraform: TERRAFORM,
  });
  readonly temporary = folder();

  constructor() {
    fs.chmodSync(this.file("terraform"), 0o755);
  }

  file(name: string): string {
    return path.join(this.directory, name);
  }

  write(name: string, text: string): void {
    writeTree(this.directory, { [name]: text });
  }

  read(name: string): string {
    return fs.readFileSync(this.file(name), "utf8");
  }

  has(name: string): boolean {
    return fs.existsSync(this.file(name));
  }

  async until(name: string): Promise<void> {
    await eventually(() => expect(this.has(name), name).toBe(true));
  }

  /** Starts the built command in a process group of its own, as a shell or a CI runner does. */
  start(args: string[], variables: Record<string, string> = {}) {
    const own = { HOME: this.directory, TMPDIR: this.temporary, TERRAFORM_BINARY_NAME: this.file("terraform") };
    const child = spawn(process.execPath, [packageFile("dist/src/cli/main.js"), ...args], {
      cwd: this.directory,
      env: { PATH: process.env.PATH, ...own, ...variables },
      detached: true,
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const run = {
      child,
      output: "",
      code: once(child, "close").then(([code]) => code as number | null),
      signalGroup: (signal: NodeJS.Signals): void => {
        if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, signal);
      },
    };
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (run.output += data));
    return run;
  }
}
