/** A scratch CDKTF project that uses this checkout of the library, and `dev` running in it. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { packageFile } from "../../src/base/package-file";

export class Project {
  readonly directory = realpathSync(mkdtempSync(path.join(os.tmpdir(), "cdktf-fission-project-")));

  constructor() {
    mkdirSync(path.join(this.directory, "node_modules"));
    symlinkSync(packageFile("."), path.join(this.directory, "node_modules", "cdktf-fission"));
    for (const name of ["cdktf", "constructs", "@cdktf", "tsx"]) {
      symlinkSync(packageFile(`node_modules/${name}`), path.join(this.directory, "node_modules", name));
    }
  }

  write(files: Record<string, string>): void {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(path.dirname(path.join(this.directory, name)), { recursive: true });
      writeFileSync(path.join(this.directory, name), text);
    }
  }

  /** Writes an app whose `body` can use `app`, `cdktf`, `fission` and `KubernetesProvider`. */
  writeApp(body: string): void {
    this.write({
      "cdktf.json": JSON.stringify({ language: "typescript", app: "node main.js" }),
      "main.js": `const cdktf = require("cdktf");
        const fission = require("cdktf-fission");
        const { KubernetesProvider } = require("@cdktf/provider-kubernetes/lib/provider");
        const app = new cdktf.App();
        ${body}
        app.synth();`,
    });
  }

  remove(): void {
    rmSync(this.directory, { recursive: true, force: true });
  }
}

export class Dev {
  /** Standard output and standard error together. */
  output = "";
  readonly child;
  private readonly closed;
  private read = 0;

  constructor(directory: string, { args = [] as string[], env = {}, main = packageFile("dist/src/cli/main.js") } = {}) {
    this.child = spawn(process.execPath, [main, "dev", ...args], {
      cwd: directory,
      env: { ...process.env, NO_COLOR: "1", ...env },
    });
    this.closed = once(this.child, "close");
    for (const stream of [this.child.stdout, this.child.stderr]) stream.on("data", (data) => (this.output += data));
  }

  /** Waits for `pattern`, and returns what was printed since the last call, up to the match's end. */
  async until(pattern: RegExp): Promise<string> {
    for (const deadline = Date.now() + 180_000; Date.now() < deadline; await sleep(10)) {
      const unread = this.output.slice(this.read);
      const match = pattern.exec(unread);
      if (match) {
        this.read += match.index + match[0].length;
        return unread.slice(0, match.index + match[0].length);
      }
      if (this.child.exitCode !== null) break;
    }
    throw new Error(`dev never printed ${pattern}:\n${this.output}`);
  }

  /** Makes the next `until` look only at what is printed from now on. */
  skipOutput(): void {
    this.read = this.output.length;
  }

  /** What the next deploy prints. */
  deployed(): Promise<string> {
    return this.until(/Watching for edits/);
  }

  urlOf(route: string): string {
    const url = new RegExp(`http://127\\.0\\.0\\.1:\\d+${route}\\b`).exec(this.output)?.[0];
    if (!url) throw new Error(`dev printed no URL for ${route}:\n${this.output}`);
    return url;
  }

  /** Returns the exit code. */
  async interrupt(): Promise<number> {
    this.child.kill("SIGINT");
    return (await this.closed)[0];
  }
}
