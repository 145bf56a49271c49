/** What is deployed in a namespace: the data behind `list`, `dev` and the console. */
import { messageOf } from "../../base/user-error";
import { entrypointOf } from "../../fission/code/adapted-entrypoints";
import { executorOf } from "../../fission/components/workloads";
import { TRIGGER_KINDS } from "../../fission/kinds";
import { LABELS } from "../../fission/labels";
import { ignoring } from "../api/errors";
import { stackOf } from "../api/objects";
import { readFunctionPods, readLoadErrors } from "../loading/load-errors";
import type { Session } from "../session";
import { Builds, type BuildState, isBuilding } from "./builds";
import { type CanarySummary, readCanaries } from "./canaries";
import { containerImageOf, type FissionFunction } from "./functions";
import { type JobSummary, readJobs } from "./jobs";
import { fromRecord, PAUSED_LABEL } from "./paused-record";
import { readPodHealth } from "./pod-health";
import { KEPT_PREFIX, rollbackOf } from "./releases";
import { readRefusals } from "./refusals";
import { type Circumstances, type Status, statusOf, statusOfBuild } from "./status";
import { type FoundTrigger, readEachKind, summarizeTriggers, type TriggerSummary } from "./triggers";

export interface FunctionSummary extends Status, Circumstances {
  readonly name: string;
  readonly stack?: string;
  /** `python`, `node`, `container`…, from the image. */
  readonly runtime: string;
  readonly image?: string;
  readonly executor: string;
  readonly environment?: string;
  readonly package?: string;
  readonly entrypoint?: string;
  /** The state of the Package that the function runs. */
  readonly build: BuildState;
  readonly triggers: TriggerSummary[];
  /** Present on a Job's private Function. */
  readonly job?: JobSummary;
}

/** Code that is being built, or has failed to, before its function exists. */
export interface FirstBuild extends Status {
  readonly name: string;
  readonly package: string;
}

export interface Overview {
  readonly namespace: string;
  readonly functions: FunctionSummary[];
  readonly firstBuilds: FirstBuild[];
  /** Every trigger, live or paused, including those whose function does not exist. */
  readonly triggers: TriggerSummary[];
  /** Every Job, including those that call an ordinary function. */
  readonly jobs: JobSummary[];
  readonly canaries: CanarySummary[];
  /** What is left out, and why. */
  readonly warnings: string[];
}

export interface OverviewOptions {
  /** Include each Job's result, which is a value of a Secret. @default false */
  readonly jobResults?: boolean;
  /** Describe this function alone, which spares reading every Package. */
  readonly only?: FissionFunction;
}

export async function readOverview(session: Session, options: OverviewOptions = {}): Promise<Overview> {
  const { cluster, namespace } = session;
  // First and alone, so that a cluster that fails everything gives the same error every time.
  const selection = { namespace, labelSelector: `!${LABELS.rollout},!${LABELS.keeperOf}` };
  const functions = options.only ? [options.only] : await cluster.list("Function", selection);
  const keptCode = functions.map(packageNameOf).filter((name) => name.startsWith(KEPT_PREFIX));
  const pods = readFunctionPods(session);
  const [environments, builds, { triggers, warnings }, { jobs, denied }, loadErrors, health, canaries] =
    await Promise.all([
      cluster.list("Environment", { namespace }),
      options.only ? Builds.readFamily(session, packageNameOf(options.only)) : Builds.readAll(session, keptCode),
      readTriggers(session),
      readJobs(session, options.jobResults ?? false),
      readLoadErrors(session, functions, pods),
      pods.then((found) => readPodHealth(session, functions, found)),
      options.only ? [] : readCanaries(session),
    ]);
  const images = new Map(environments.map(({ metadata, spec }) => [metadata.name, spec.runtime.image]));

  for (const name of functions.flatMap((fn) => jobNameOf(fn) ?? [])) {
    if (!jobs.has(name)) jobs.set(name, { name, outcome: denied ? "unknown" : "not run" });
  }
  if ([...jobs.values()].some((job) => job.outcome === "unknown")) {
    warnings.push("Job results are not shown: they need permission to list secrets.");
  }

  const summaries = functions.map((fn): FunctionSummary => {
    const { name } = fn.metadata;
    const [code, job] = [describeCode(fn, images, builds), jobs.get(jobNameOf(fn) ?? "")];
    const latest = builds.latestFor(packageNameOf(fn));
    const own = triggers.filter((trigger) => trigger.functions.includes(name));
    const { crash, staleSecrets } = health.get(name)!;
    const { from, to } = rollbackOf(fn) ?? {};
    const circumstances: Circumstances = {
      rolledBack: from && to ? { from, to } : undefined,
      rolloutPercent: own.map((trigger) => trigger.rolloutPercent).find(Boolean),
      // Each run of a Job has a pod of its own.
      staleSecrets: job ? undefined : staleSecrets,
    };
    return {
      name,
      stack: stackOf(fn) ?? job?.stack,
      ...statusOf({ ...code, ...circumstances, latest, job, crash, loadError: loadErrors.get(name) }),
      ...circumstances,
      ...code,
      executor: executorOf(fn),
      triggers: own,
      job,
    };
  });
  const firstBuilds = [...builds.unused(functions.map(packageNameOf))]
    .filter(([, { state }]) => state === "failed" || isBuilding(state))
    .map(([name, build]) => ({ name, package: build.package, ...statusOfBuild(build) }));
  return {
    namespace,
    functions: summaries,
    firstBuilds: firstBuilds.sort(byName),
    triggers,
    jobs: [...jobs.values()].sort(byName),
    canaries,
    warnings,
  };
}

/** Every trigger of a namespace, live or paused, with the URLs of its routes. */
export async function readTriggers(session: Session): Promise<Pick<Overview, "triggers" | "warnings">> {
  const { cluster, namespace } = session;
  const selection = { namespace, labelSelector: `!${LABELS.keeperOf}` };
  const [routerUrl, records, lists] = await Promise.all([
    session.routerUrl ?? loadBalancerUrl(session),
    cluster.list("ConfigMap", { namespace, labelSelector: PAUSED_LABEL }).catch(ignoring("forbidden")),
    readEachKind(TRIGGER_KINDS, async (kind) => ({ kind, live: await cluster.list(kind, selection) })),
  ]);
  const refusals = await readRefusals(
    session,
    lists.flatMap(({ live }) => live),
  );
  const found = lists.flatMap(({ kind, live }) =>
    live.map((trigger): FoundTrigger => ({ kind, trigger, paused: false, routerUrl, refusal: refusals.get(trigger) })),
  );
  const warnings = records ? [] : ["Paused triggers are not shown: they need permission to list configmaps."];
  for (const record of records ?? []) {
    try {
      const { kind, trigger, droppedFrom } = fromRecord(record);
      const stale = found.some((live) => live.kind === kind && live.trigger.metadata.name === trigger.metadata.name);
      if (!stale) found.push({ kind, trigger, paused: true, droppedFrom, routerUrl });
    } catch (error) {
      warnings.push(messageOf(error));
    }
  }
  const rank = (trigger: TriggerSummary): number => TRIGGER_KINDS.indexOf(trigger.kind);
  return { triggers: summarizeTriggers(found).sort((a, b) => rank(a) - rank(b) || byName(a, b)), warnings };
}

/** `ghcr.io/fission/node-env-22:1.35` runs `node`. Another image goes by its own name. */
export function runtimeNameOf(image: string): string {
  const repository = image.split("/").at(-1)!.split(/[:@]/)[0]!;
  return repository.replace(/-env(-.*)?$/, "");
}

function describeCode(
  fn: FissionFunction,
  images: ReadonlyMap<string, string>,
  builds: Builds,
): Pick<FunctionSummary, "runtime" | "image" | "environment" | "package" | "entrypoint" | "build"> {
  const containerImage = containerImageOf(fn);
  if (containerImage !== undefined) return { runtime: "container", image: containerImage, build: "none" };
  const { packageref, functionName } = fn.spec.package;
  const image = images.get(fn.spec.environment.name);
  return {
    runtime: image ? runtimeNameOf(image) : "unknown",
    image,
    environment: fn.spec.environment.name,
    package: packageref?.name,
    entrypoint: functionName ? entrypointOf(functionName) : undefined,
    build: builds.stateOf(packageNameOf(fn)),
  };
}

function packageNameOf({ spec }: FissionFunction): string {
  return spec.package.packageref?.name ?? "";
}

async function loadBalancerUrl({ cluster, fissionNamespace }: Session): Promise<string | undefined> {
  const ref = { namespace: fissionNamespace, name: "router" };
  const service = await cluster.get("Service", ref).catch(ignoring("forbidden"));
  const { hostname, ip } = service?.status?.loadBalancer?.ingress?.[0] ?? {};
  const host = hostname ?? (ip?.includes(":") ? `[${ip}]` : ip);
  return host && `http://${host}`;
}

function jobNameOf(fn: FissionFunction): string | undefined {
  return fn.metadata.labels?.[LABELS.job];
}

function byName(a: { name: string }, b: { name: string }): number {
  return a.name.localeCompare(b.name, "en");
}
