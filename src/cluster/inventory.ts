/** What is deployed in a namespace: the data behind `list`, `dev` and the console. */
import { entrypointOf } from "../fission/adapted-entrypoints";
import { TRIGGER_KINDS } from "../fission/kinds";
import { LABELS } from "../fission/labels";
import { executorOf } from "../fission/workloads";
import { messageOf } from "../user-error";
import { type BuildState, buildStateOf } from "./builds";
import { ignoring } from "./errors";
import { containerImageOf, findPackage, type FissionFunction } from "./functions";
import { type JobSummary, readJobs } from "./jobs";
import { fromRecord, PAUSED_LABEL } from "./paused-record";
import type { Session } from "./session";
import { readEachKind, summarizeTrigger, type TriggerSummary } from "./triggers";

export interface FunctionSummary {
  readonly name: string;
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

export interface Inventory {
  readonly namespace: string;
  readonly functions: FunctionSummary[];
  /** Every trigger, live or paused, including those whose function does not exist. */
  readonly triggers: TriggerSummary[];
  /** Every Job, including those that call an ordinary function. */
  readonly jobs: JobSummary[];
  /** What is left out, and why. */
  readonly warnings: string[];
}

export interface InventoryOptions {
  /** Include each Job's result or error, which are values of a Secret. @default false */
  readonly jobResults?: boolean;
  /** Describe this function alone, which spares reading every Package. */
  readonly only?: FissionFunction;
}

export async function readInventory(session: Session, options: InventoryOptions = {}): Promise<Inventory> {
  const { cluster, namespace } = session;
  // First and alone, so that a cluster that fails everything gives the same error every time.
  const functions = options.only ? [options.only] : await cluster.list("Function", { namespace });
  const [environments, builds, { triggers, warnings }, { jobs, denied }] = await Promise.all([
    cluster.list("Environment", { namespace }),
    readBuildStates(session, options.only),
    readTriggers(session),
    readJobs(session, options.jobResults ?? false),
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
    return {
      name,
      ...describeCode(fn, images, builds),
      executor: executorOf(fn),
      triggers: triggers.filter((trigger) => trigger.functions.includes(name)),
      job: jobs.get(jobNameOf(fn) ?? ""),
    };
  });
  return { namespace, functions: summaries, triggers, jobs: [...jobs.values()].sort(byName), warnings };
}

/** Every trigger of a namespace, live or paused, with the URLs of its routes. */
export async function readTriggers(session: Session): Promise<Pick<Inventory, "triggers" | "warnings">> {
  const { cluster, namespace } = session;
  const [routerUrl, records, lists] = await Promise.all([
    session.routerUrl ?? loadBalancerUrl(session),
    cluster.list("ConfigMap", { namespace, labelSelector: PAUSED_LABEL }).catch(ignoring("forbidden")),
    readEachKind(TRIGGER_KINDS, async (kind) => ({ kind, live: await cluster.list(kind, { namespace }) })),
  ]);
  const triggers = lists.flatMap(({ kind, live }) =>
    live.map((trigger) => summarizeTrigger(kind, trigger, { paused: false, routerUrl })),
  );
  const warnings = records ? [] : ["Paused triggers are not shown: they need permission to list configmaps."];
  for (const record of records ?? []) {
    try {
      const { kind, trigger } = fromRecord(record);
      const stale = triggers.some((live) => live.kind === kind && live.name === trigger.metadata.name);
      if (!stale) triggers.push(summarizeTrigger(kind, trigger, { paused: true, routerUrl }));
    } catch (error) {
      warnings.push(messageOf(error));
    }
  }
  const rank = (trigger: TriggerSummary): number => TRIGGER_KINDS.indexOf(trigger.kind);
  return { triggers: triggers.sort((a, b) => rank(a) - rank(b) || byName(a, b)), warnings };
}

/** `ghcr.io/fission/node-env-22:1.35` runs `node`. Another image goes by its own name. */
export function runtimeNameOf(image: string): string {
  const repository = image.split("/").at(-1)!.split(/[:@]/)[0]!;
  return repository.replace(/-env(-.*)?$/, "");
}

function describeCode(
  fn: FissionFunction,
  images: ReadonlyMap<string, string>,
  builds: ReadonlyMap<string, BuildState>,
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
    build: builds.get(packageref?.name ?? "") ?? "missing",
  };
}

/** Metadata lacks the status, so whole Packages pass through, a page at a time. */
async function readBuildStates(session: Session, only?: FissionFunction): Promise<Map<string, BuildState>> {
  const packages = only
    ? [await findPackage(session, only).catch(ignoring("not-found"))]
    : session.cluster.each("Package", { namespace: session.namespace });
  const states = new Map<string, BuildState>();
  for await (const item of packages) if (item) states.set(item.metadata.name, buildStateOf(item));
  return states;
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
