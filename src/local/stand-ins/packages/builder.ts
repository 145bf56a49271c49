import { existsSync } from "node:fs";
import { mkdtemp, stat } from "node:fs/promises";
import path from "node:path";
import pLimit from "p-limit";
import { sha256OfFile } from "../../../base/bytes";
import { runProcess } from "../../../base/processes";
import { messageOf } from "../../../base/user-error";
import { ignoring } from "../../../cluster/api/errors";
import type { FissionStatus, Stored } from "../../../cluster/api/objects";
import { isUsable } from "../../../cluster/deployed/builds";
import { archiveUrl } from "../../../fission/components/services";
import type { ArchiveSpec } from "../../../fission/specs";
import { type Context, FISSION_NAMESPACE } from "../../context";
import { timestamp } from "../../control-plane/objects";
import { remove } from "../../folder";
import { builderEnvironment, requireHostRuntime } from "../../hosts/runtimes";
import { resolveVariables } from "../../node/variables";
import { roundTripFunction, roundTripPackage } from "../admission/round-trip";
import { conditionsOf } from "../conditions";
import type { Tenancy } from "../tenancy";
import type { BuilderPods } from "./builder-pods";
import type { Fetcher } from "./fetcher";
import type { Storage } from "./storage";
import { zip } from "./zips";

type Package = Stored<"Package">;

const PARALLEL_BUILDS = 4;
const KEPT_LOG_CHARACTERS = 200_000;

export function initialBuildStatus({ spec }: Package): FissionStatus {
  const isGiven = (archive?: ArchiveSpec): boolean => Boolean(archive?.literal || archive?.url || archive?.oci);
  if (isGiven(spec.deployment)) return { buildstatus: "none" };
  if (isGiven(spec.source)) return { buildstatus: "pending" };
  return { buildstatus: "failed", buildlog: "Both source and deployment are empty" };
}

/** Runs the Package's build command on `source` to make `output`. Returns its log, or throws it. */
export async function runBuildCommand(
  context: Context,
  { spec }: Package,
  { source, output, signal }: { source: string; output: string; signal: AbortSignal },
): Promise<string> {
  const environment = await context.api.get("Environment", spec.environment);
  if (!environment) throw new Error(`environment ${spec.environment.name} does not exist`);
  const { builder, version } = environment.spec;
  if (!builder?.image || version === 1) throw new Error(`environment ${spec.environment.name} has no builder`);

  const commandLine = spec.buildcmd || builder.command || "/build";
  if (context.release.has("plainBuildCommands") && /[;|&$()<>`\n]/.test(commandLine)) {
    throw new Error(`the build command has shell characters: ${commandLine}`);
  }
  const [command = "", ...args] = commandLine.trim().split(/\s+/);
  const env = {
    ...(await builderEnvironment(requireHostRuntime(builder.image), context.log)),
    ...resolveVariables(context.store, environment.metadata, builder.container ?? {}),
    SRC_PKG: source,
    DEPLOY_PKG: output,
  };
  const cwd = (await stat(source)).isDirectory() ? source : path.dirname(source);
  const result = await runProcess(command, args, { cwd, env, signal });
  const log = `${result.output.slice(-KEPT_LOG_CHARACTERS)}\n`;
  if (result.code !== 0) throw new Error(`${log}error building source package: exit status ${result.code}`);
  if (!existsSync(output)) throw new Error(`${log}the build command wrote nothing to DEPLOY_PKG`);
  return log;
}

/** Fission's builder manager. Only a status of `pending` starts a build: editing a Package does not. */
export class Builder {
  private readonly limit = pLimit(PARALLEL_BUILDS);
  private readonly builds = new Map<string, { cancel: AbortController; done: Promise<unknown> }>();

  constructor(
    private readonly context: Context,
    private readonly fetcher: Fetcher,
    private readonly storage: Storage,
  ) {}

  start(tenancy: Tenancy, pods: BuilderPods): void {
    const { store, onStop } = this.context;
    const revisit = store.reconcile("Package", async (pkg) => {
      if (!tenancy.serves("buildermgr", pkg.metadata.namespace)) return;
      const status = pkg.status?.buildstatus;
      if (!status) await this.write(pkg, initialBuildStatus(pkg));
      // A Package is `running` here only if the cluster stopped during its build.
      if ((status === "pending" || status === "running") && !pods.isMissingFor(pkg)) await this.enqueue(pkg);
    });
    tenancy.onChange(revisit);
    store.on("Environment", revisit);
    store.on("Package", ({ type, object }) => {
      if (type === "DELETED") this.builds.get(object.metadata.uid)?.cancel.abort();
    });
    onStop(() => Promise.allSettled([...this.builds.values()].map(({ done }) => done)));
  }

  private async enqueue(pkg: Package): Promise<void> {
    const cancel = new AbortController();
    const done = this.limit(() => this.build(pkg, AbortSignal.any([cancel.signal, this.context.stopping])));
    this.builds.set(pkg.metadata.uid, { cancel, done });
    await done.finally(() => this.builds.delete(pkg.metadata.uid));
  }

  private async build(seen: Package, signal: AbortSignal): Promise<void> {
    const live = await this.context.api.get("Package", seen.metadata);
    if (signal.aborted || live?.metadata.resourceVersion !== seen.metadata.resourceVersion) return;
    const running = await this.write(seen, { buildstatus: "running" });
    const folder = await mkdtemp(path.join(this.context.folder.scratch, "build-"));
    const outcome = await this.produce(running, folder, signal).then(
      (built) => ({ ...built, buildstatus: "succeeded" as const }),
      (error: unknown) => ({ deployment: undefined, buildlog: messageOf(error), buildstatus: "failed" as const }),
    );
    await remove(folder);
    const latest = await this.context.api.get("Package", seen.metadata);
    if (signal.aborted || latest?.metadata.uid !== seen.metadata.uid) return;
    const { deployment, ...status } = outcome;
    await this.write(latest, status, deployment);
  }

  private async produce(
    pkg: Package,
    folder: string,
    signal: AbortSignal,
  ): Promise<{ buildlog: string; deployment: ArchiveSpec }> {
    const [source, output] = [path.join(folder, "source"), path.join(folder, "deploy")];
    await this.fetcher.fetch(pkg.spec.source ?? {}, source);
    const buildlog = await runBuildCommand(this.context, pkg, { source, output, signal });
    const keepArchive = this.context.store.get("Environment", pkg.spec.environment)?.spec.keeparchive;
    const archive = keepArchive ? output : `${output}.zip`;
    if (!keepArchive) await zip(output, archive);
    const url = archiveUrl(FISSION_NAMESPACE, await this.storage.add(archive));
    await this.stampFunctions(pkg);
    return {
      buildlog,
      deployment: { type: "url", url, checksum: { type: "sha256", sum: await sha256OfFile(archive) } },
    };
  }

  /** Writes the version that the Package has while `running` into each Function that uses it. */
  private async stampFunctions({ metadata }: Package): Promise<void> {
    const { api, store } = this.context;
    for (const { metadata: address, spec } of store.list("Function")) {
      const { name, namespace } = spec.package.packageref ?? {};
      if (name !== metadata.name || namespace !== metadata.namespace) continue;
      const live = await api.get("Function", address);
      if (!live) continue;
      const fn = roundTripFunction(live);
      fn.spec.package.packageref!.resourceversion = metadata.resourceVersion;
      await api.replace("Function", fn).catch(ignoring("not-found"));
    }
  }

  /** Every write is of the whole object. From 1.25 the status has its own endpoint. */
  private async write(pkg: Package, outcome: FissionStatus, deployment?: ArchiveSpec): Promise<Package> {
    const { api, release } = this.context;
    const isReady = isUsable({ ...pkg, status: outcome });
    const Ready = isReady ? { reason: "Built" } : { reason: "NotBuilt", problem: `build is ${outcome.buildstatus}` };
    const conditions = release.has("conditions") ? conditionsOf({ Ready }) : undefined;
    const status = { ...outcome, conditions, lastUpdateTimestamp: timestamp() };
    let updated = roundTripPackage({ ...pkg, spec: { ...pkg.spec, ...(deployment && { deployment }) }, status });
    if (!release.has("statusSubresource")) return api.replace("Package", updated);
    if (deployment) updated = { ...(await api.replace("Package", updated)), status };
    return api.replace("Package", updated, "status");
  }
}
