/**
 * Terraform starts each provider seven times to plan, show and apply, which is a third of a small deploy. So for an
 * excerpt the library starts the two that it uses once, and has Terraform attach to them.
 */
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { readOptionalText } from "../archive/text";
import { sha256Hex } from "../base/bytes";
import { startProcess, type TetheredProcess } from "../base/processes";
import { entriesOf, type TerraformConfig } from "../contracts/terraform-config";

export const REATTACH_VARIABLE = "TF_REATTACH_PROVIDERS";

const SOURCES = { kubernetes: "hashicorp/kubernetes", kubectl: "alekc/kubectl" };

/** Terraform's plugin protocol. The cookie only tells a provider that it was started on purpose. */
const HANDSHAKE = {
  TF_PLUGIN_MAGIC_COOKIE: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
  PLUGIN_PROTOCOL_VERSIONS: "5,6",
};
const GREETING = /^1\|(\d+)\|unix\|(.+)\|grpc\|/;

export interface ResidentOptions {
  readonly config: TerraformConfig;
  readonly lockFile: string;
  /** The stack's folder, and the one in it that `terraform init` has filled. */
  readonly directory: string;
  readonly dataDirectory: string;
  /** Only its owner can enter it. */
  readonly socketFolder: string;
  readonly env: NodeJS.ProcessEnv;
}

/** A process has one configuration, and keeps it from the plan to the apply. */
function hasOneConfiguration(type: string, config: TerraformConfig): boolean {
  const [only, ...others] = [config.provider?.[type] ?? []].flat();
  if (!only || others.length > 0 || config.module || JSON.stringify(only).includes("${")) return false;
  const address = typeof only.alias === "string" ? `${type}.${only.alias}` : type;
  return [...entriesOf(config.resource), ...entriesOf(config.data)].every(
    (each) => !each.type.startsWith(`${type}_`) || (each.block.provider ?? type) === address,
  );
}

/** The `h1:` hash of a provider's files. It is slow to take, so `memo` keeps it until one of them changes. */
function hashOf(files: readonly string[], memo: string): string {
  const stats = files.map((file) => fs.statSync(file));
  const key = sha256Hex(JSON.stringify([files, stats.map(({ dev, ino, size, ctimeMs }) => [dev, ino, size, ctimeMs])]));
  const [knownKey, known] = readOptionalText(memo)?.split(" ") ?? [];
  if (known && knownKey === key) return known;
  const lines = files.map((file) => `${sha256Hex(fs.readFileSync(file))}  ${path.basename(file)}\n`);
  const hash = `h1:${createHash("sha256").update(lines.join("")).digest("base64")}`;
  fs.writeFileSync(memo, `${key} ${hash}`);
  return hash;
}

/** Undefined unless the installed files have a hash that the lock lists, as Terraform would check. */
function lockedProgram(source: string, options: ResidentOptions): [string, string] | undefined {
  const block = new RegExp(`^provider "([^"/]+/${source})" \\{\\s*version\\s*= "(.+)"[^}]*`, "m").exec(
    options.lockFile,
  );
  if (!block) return undefined;
  const release = path.join(options.dataDirectory, "providers", block[1]!, block[2]!);
  const [platform = "", ...others] = fs.readdirSync(release).filter((name) => !name.endsWith(".lock"));
  const folder = path.join(release, platform);
  const names = fs.readdirSync(folder).sort();
  const memo = path.join(options.dataDirectory, `cdktf-fission-hash-${path.basename(source)}`);
  const files = names.map((name) => path.join(folder, name));
  const isLocked = block[0].includes(`"${hashOf(files, memo)}"`);
  const program = names.find((name) => name.startsWith("terraform-provider-"));
  return isLocked && program && others.length === 0 ? [block[1]!, path.join(folder, program)] : undefined;
}

export class ResidentProviders {
  private readonly processes: TetheredProcess[] = [];

  /** Returns the value of `REATTACH_VARIABLE`. Terraform itself starts any that this cannot, and says what is wrong. */
  async start(options: ResidentOptions): Promise<string> {
    const suitable = Object.entries(SOURCES).filter(([type]) => hasOneConfiguration(type, options.config));
    const started = await Promise.all(suitable.map(([, source]) => this.startOne(source, options).catch(() => [])));
    return JSON.stringify(Object.fromEntries(started.flat()));
  }

  async stop(): Promise<void> {
    await Promise.all(this.processes.splice(0).map((each) => each.stop()));
  }

  private async startOne(source: string, options: ResidentOptions): Promise<[string, object][]> {
    const [address, program] = lockedProgram(source, options) ?? [];
    if (!address || !program) return [];
    // Nobody reads its log.
    const own = { PLUGIN_UNIX_SOCKET_DIR: options.socketFolder, TF_LOG_SDK: "off" };
    return new Promise((resolve) => {
      const onLine = (line: string): void => {
        const [, version, socket] = GREETING.exec(line) ?? [];
        const settings = { Protocol: "grpc", ProtocolVersion: Number(version), Pid: running.child.pid, Test: true };
        if (socket) resolve([[address, { ...settings, Addr: { Network: "unix", String: socket } }]]);
      };
      const env = { ...options.env, ...HANDSHAKE, ...own };
      const running = startProcess(program, [], { cwd: options.directory, env, onLine });
      this.processes.push(running);
      void running.exited.then(() => resolve([]));
    });
  }
}
