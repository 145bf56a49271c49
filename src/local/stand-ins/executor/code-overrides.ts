import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, symlink, writeFile } from "node:fs/promises";
import path from "node:path";
import { BUILD_COMMANDS } from "../../../archive/adapters";
import { type ArchiveFile, contentOf } from "../../../archive/files";
import { messageOf } from "../../../base/user-error";
import type { ObjectRef, Stored } from "../../../cluster/api/objects";
import type { Edit, EditedFile } from "../../../cluster/deployed/local-records";
import type { Context } from "../../context";
import { keyOf } from "../../control-plane/objects";
import { findHostRuntime } from "../../hosts/runtimes";
import { runBuildCommand } from "../packages/builder";
import { type Fetcher, SharedCode } from "../packages/fetcher";
import type { ExecutorStandIn } from "./executor";

type Package = Stored<"Package">;

/** A Package whose code has been saved since it was deployed. */
interface Saved {
  readonly pkg: Package;
  outcome: Omit<Edit, "package">;
  /** Of the last build that succeeded, which a save that needs none leaves standing. */
  builtLog?: string;
  /** What serves, unless every save has failed. */
  files?: readonly EditedFile[];
}

async function writeFiles(files: readonly ArchiveFile[], directory: string): Promise<void> {
  for (const file of files) {
    const target = path.join(directory, file.path);
    await mkdir(path.dirname(target), { recursive: true });
    await writeFile(target, contentOf(file), { mode: file.executable ? 0o755 : 0o644 });
  }
}

/** Links into `target` what `from` has, and neither `target` nor `source` has. A namespace package is in both. */
async function linkRest(from: string, target: string, source?: string): Promise<void> {
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [original, link] = [path.join(from, entry.name), path.join(target, entry.name)];
    const former = source && path.join(source, entry.name);
    if (!existsSync(link) && !(former && existsSync(former))) await symlink(original, link);
    else if (entry.isDirectory() && existsSync(`${link}/`)) await linkRest(original, link, former);
  }
}

/**
 * Serves edited files in place of a Package's own, for `dev`. The API server never learns of it, so Terraform's
 * state stays true, and a deploy goes through the same strict path as ever.
 */
export class CodeOverrides {
  /** By Package uid. */
  private readonly installed = new Map<string, SharedCode>();
  /** By namespace and name. */
  private readonly saved = new Map<string, Saved>();

  constructor(
    private readonly context: Context,
    private readonly fetcher: Fetcher,
    private readonly executor: ExecutorStandIn,
  ) {}

  /**
   * Throws the build's log if the files need a build and it fails. The old code then goes on serving. `installed` is
   * the folder of what the synth has installed.
   */
  async set(pkg: Package, files: readonly ArchiveFile[], installed?: string): Promise<void> {
    const saved = this.savedOf(pkg);
    // Read once, since the files on disk may change again.
    const served = files.map((file) => ({ path: file.path, base64: contentOf(file).toString("base64") }));
    const prepared = await this.fetcher
      .prepare(async (target) => {
        await this.assemble(pkg, files, target);
        if (installed) await linkRest(installed, target);
      })
      .catch((error: unknown) => {
        this.refuse(pkg, error);
        throw error;
      });
    Object.assign(saved, { files: served, outcome: { state: "succeeded", log: saved.builtLog } });
    const previous = this.fetcher.overrides.get(pkg.metadata.uid);
    this.fetcher.overrides.set(pkg.metadata.uid, new SharedCode(Promise.resolve(prepared)).hold());
    this.executor.recycleUsersOf(pkg.metadata);
    this.executor.preload(pkg.metadata);
    await previous?.release();
  }

  /** Notes that a save could not be made into code to serve. */
  refuse(pkg: Package, error: unknown): void {
    this.savedOf(pkg).outcome = { state: "failed", log: messageOf(error) };
  }

  editsIn(namespace: string): Edit[] {
    const own = [...this.saved.values()].filter(({ pkg }) => pkg.metadata.namespace === namespace);
    return own.map(({ pkg, outcome }) => ({ package: pkg.metadata.name, ...outcome }));
  }

  filesOf(pkg: ObjectRef): readonly EditedFile[] | undefined {
    return this.saved.get(keyOf(pkg))?.files;
  }

  /** Goes back to the code that the Packages hold. */
  async clear(): Promise<void> {
    const held = [...this.fetcher.overrides.values(), ...this.installed.values()];
    this.fetcher.overrides.clear();
    this.installed.clear();
    for (const { pkg, files } of this.saved.values()) if (files) this.executor.recycleUsersOf(pkg.metadata);
    this.saved.clear();
    await Promise.all(held.map((code) => code.release()));
  }

  private savedOf(pkg: Package): Saved {
    const key = keyOf(pkg.metadata);
    if (!this.saved.has(key)) this.saved.set(key, { pkg, outcome: { state: "succeeded" } });
    return this.saved.get(key)!;
  }

  private async assemble(pkg: Package, files: readonly ArchiveFile[], target: string): Promise<void> {
    const { source, environment, buildcmd } = pkg.spec;
    if (!source?.literal && !source?.url) return writeFiles(files, target);

    const { builder } = this.context.store.get("Environment", environment)?.spec ?? {};
    const dependencyFiles = findHostRuntime(builder?.image ?? "")?.dependencyFiles;
    // Only these are known to do nothing but install dependencies.
    const onlyInstalls = ["build", BUILD_COMMANDS.python].includes(buildcmd || builder?.command || "");
    if (!dependencyFiles || !onlyInstalls) return this.build(pkg, files, target);

    const built = await (await this.dependenciesFor(pkg, files, dependencyFiles)).path;
    await writeFiles(files, target);
    await linkRest(built, target, `${built}.source`);
  }

  private async build(pkg: Package, files: readonly ArchiveFile[], output: string): Promise<void> {
    const source = `${output}.source`;
    await writeFiles(files, source);
    const saved = Object.assign(this.savedOf(pkg), { outcome: { state: "running", log: "" } });
    saved.builtLog = await runBuildCommand(this.context, pkg, { source, output, signal: this.context.stopping });
  }

  /** The last build's output if the dependency files are as they were then, or else a new build's. */
  private async dependenciesFor(
    pkg: Package,
    files: readonly ArchiveFile[],
    names: readonly string[],
  ): Promise<SharedCode> {
    const { uid } = pkg.metadata;
    const last = this.installed.get(uid) ?? (await this.clusterBuild(pkg));
    this.installed.set(uid, last);
    const lastSource = `${await last.path}.source`;
    const isSame = async (name: string): Promise<boolean> => {
      const file = files.find((each) => each.path === name);
      const before = await readFile(path.join(lastSource, name), "utf8").catch(() => undefined);
      return before === (file && contentOf(file).toString());
    };
    if ((await Promise.all(names.map(isSame))).every(Boolean)) return last;

    const rebuilt = await this.install((target) => this.build(pkg, files, target));
    this.installed.set(uid, rebuilt);
    await last.release();
    return rebuilt;
  }

  private clusterBuild({ spec }: Package): Promise<SharedCode> {
    return this.install(async (target) => {
      await this.fetcher.fetch(spec.source!, `${target}.source`);
      await this.fetcher.fetch(spec.deployment ?? {}, target);
    });
  }

  /** `fill` leaves the output at its target and the source beside it. */
  private async install(fill: (target: string) => Promise<void>): Promise<SharedCode> {
    return new SharedCode(Promise.resolve(await this.fetcher.prepare(fill))).hold();
  }
}
