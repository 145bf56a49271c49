/** `installAtSynth` for Python. uv can install for another platform than its own, which pip cannot do rightly. */
import fs from "node:fs";
import path from "node:path";
import { UserError } from "../../base/user-error";
import { type ArchiveFile, textFile } from "../files";
import { type Destination, type Installed, installOnce, need } from "../installed";
import { runProgram } from "../programs";
import { type Reading, some } from "../reading";
import type { Index } from "./declaration";
import type { Batch, Order } from "./order";
import { normalize, pinOf, type Requirement } from "./requirement";

interface Run {
  readonly args: readonly string[];
  /** Where that fails, the machine's own indexes are tried. */
  readonly preferably?: readonly string[];
}

export interface UvErrand {
  readonly inputs: readonly ArchiveFile[];
  readonly runs: readonly Run[];
  readonly requirements: readonly Requirement[];
  readonly variables?: Readonly<Record<string, string>>;
}

const DIST_INFO = /^([^/-]+)-([^/]+)\.dist-info$/;

/** What src/adapters/builders/install.py would have pip do. */
export function uvErrandOf(order: Order, indexes: readonly Index[]): Pick<UvErrand, "inputs" | "runs" | "variables"> {
  const inputs: ArchiveFile[] = [];
  const listOf = (option: string, lines: readonly string[]): string[] => {
    if (lines.length === 0) return [];
    inputs.push(textFile(`list-${inputs.length}.txt`, lines.join("\n")));
    return [option, inputs.at(-1)!.path];
  };
  // By its name, uv finds an index's credentials in its variables.
  const spelled = (url: string): string => {
    const { name } = indexes.find((each) => each.url.replace(/\/$/, "") === url.replace(/\/$/, "")) ?? {};
    return name && /^[\w.-]+$/.test(name) ? `${name}=${url}` : url;
  };
  const runOf = ({ lines, index, links, isHashed }: Batch): Run => {
    const args = [
      "--no-deps",
      ...listOf("--requirements", lines),
      ...(links ? ["--no-index", "--find-links", links] : []),
    ];
    const from = index ? ["--default-index", spelled(index)] : [];
    return isHashed && index ? { args, preferably: from } : { args: [...args, ...from] };
  };
  // uv takes a name from the first index that has it.
  const open = [
    ...listOf(
      "--requirements",
      order.open.flatMap(({ lines }) => lines),
    ),
    ...listOf("--constraints", order.constraints),
    ...listOf("--overrides", order.overrides),
    ...indexes.flatMap(({ url }) => ["--index", spelled(url)]),
  ];
  const runs = [...(order.open.length > 0 ? [{ args: open }] : []), ...order.exact.map(runOf)];
  return { inputs, runs, variables: order.variables };
}

function platformOf(destination: Destination): string {
  const machine = destination.architecture === "arm64" ? "aarch64" : "x86_64";
  return `${machine}-unknown-linux-${need(destination, "libc", "glibc") === "musl" ? "musl" : "gnu"}`;
}

/** By their locks, these are compiled. Without a wheel for the platform, uv would spend minutes on a useless build. */
function compiledAmong(requirements: readonly Requirement[]): string[] {
  const isCompiled = ({ files = [] }: Requirement): boolean =>
    files.some(({ name }) => name.endsWith(".whl")) && !files.some(({ name }) => name.endsWith("-any.whl"));
  return requirements.filter(isCompiled).map(({ name }) => name);
}

function checkBuiltFor(platform: string, output: string): void {
  for (const folder of fs.readdirSync(output)) {
    const [, name, version] = DIST_INFO.exec(folder) ?? [];
    if (
      !name ||
      /^Tag: .*-(any|manylinux\w+|musllinux\w+)\s*$/m.test(fs.readFileSync(path.join(output, folder, "WHEEL"), "utf8"))
    )
      continue;
    throw new UserError(
      `${name} ${version} has no build for ${platform}, and one from this machine would not load there. Choose a version that has such a wheel, or remove installAtSynth so that the builder compiles it.`,
    );
  }
}

/** A launcher names this machine's Python. */
function removeLaunchers(output: string): void {
  const bin = path.join(output, "bin");
  const isLauncher = (name: string): boolean =>
    fs.statSync(path.join(bin, name)).isFile() &&
    /^#!.*(python|\n'''exec')/.test(fs.readFileSync(path.join(bin, name), "latin1"));
  const launchers = fs.existsSync(bin) ? fs.readdirSync(bin).filter(isLauncher) : [];
  for (const name of [...launchers.map((each) => `bin/${each}`), ".lock"])
    fs.rmSync(path.join(output, name), { force: true });
  for (const folder of fs.readdirSync(output).filter((each) => DIST_INFO.test(each))) {
    const record = path.join(output, folder, "RECORD");
    fs.writeFileSync(record, fs.readFileSync(record, "utf8").replace(/^(\.\.\/)*bin\/.*\n?/gm, ""));
  }
}

function noteUnpinned({ folder }: Installed, requirements: readonly Requirement[], { notify }: Reading): void {
  const pinned = new Set(requirements.filter((each) => pinOf(each) ?? each.source).map(({ name }) => name));
  const loose = fs.readdirSync(folder).flatMap((each) => {
    const [, name, version] = DIST_INFO.exec(each) ?? [];
    return name && !pinned.has(normalize(name)) ? `${normalize(name)}==${version}` : [];
  });
  if (loose.length > 0)
    notify("no-lock-file", `Nothing pins ${some(loose)}, so another machine may install other versions. Lock them.`);
}

export function installWithUv(errand: UvErrand, destination: Destination, reading: Reading): Installed {
  const { inputs, runs, requirements, variables } = errand;
  const platform = destination.isThisMachine ? undefined : platformOf(destination);
  const target = [
    ...["--python-version", need(destination, "pythonVersion", "3.13")],
    ...(platform ? ["--python-platform", platform] : []),
    ...(platform ? compiledAmong(requirements).flatMap((name) => ["--only-binary", name]) : []),
  ];
  const settings = [runs, variables, target, platform ?? [process.platform, process.arch]];
  const installed = installOnce({ inputs, settings }, (cwd, output) => {
    const env = { ...variables, UV_NO_INSTALLER_METADATA: "1", UV_COMPILE_BYTECODE: "0", UV_LINK_MODE: "copy" };
    const purpose = `install the dependencies for ${platform ?? "this machine"}`;
    const uv = (...args: string[]): string =>
      runProgram("uv", ["pip", "install", "--color=never", "--target", output, ...target, ...args], {
        purpose,
        cwd,
        env,
      });
    for (const { args, preferably } of runs) {
      try {
        uv(...args, ...(preferably ?? []));
      } catch (error) {
        if (!preferably) throw error;
        uv(...args);
      }
    }
    if (platform) checkBuiltFor(platform, output);
    removeLaunchers(output);
  });
  noteUnpinned(installed, requirements, reading);
  return installed;
}
