/** The steps that try a change before it is written. */
import { isDeepStrictEqual } from "node:util";
import type { Cluster } from "../../cluster/client";
import { ClusterError } from "../../cluster/errors";
import type { FissionFunction } from "../../cluster/functions";
import { TRIAL_PERMISSIONS } from "../../cluster/trial-load";
import type { Spec } from "../../fission/kinds";
import { LABELS } from "../../fission/labels";
import { executorOf, poolSizeOf } from "../../fission/workloads";
import type { EnvironmentCheckInput, FunctionCheckInput, Subject } from "../../step-inputs";
import { UserError } from "../../user-error";
import { inTurn } from "../run";
import { type Failure, type Trial, tryContainer, tryInPool, withTrialEnvironment } from "./candidate";
import { awaitPool, type Environment, readEnvironment } from "./environments";
import { Site } from "../../cluster/site";

const PERMISSIONS = [...TRIAL_PERMISSIONS, { verb: "list", group: "apps", resource: "deployments" }];

async function findSite(cluster: Cluster, subject: Subject): Promise<Site> {
  const site = await Site.find(cluster, subject);
  if (site.setting("ENABLE_ISTIO") === "true") {
    throw new ClusterError("refused", "With enableIstio, Fission loads only functions that it has stored.");
  }
  await site.require(PERMISSIONS);
  return site;
}

/** Indented, since Terraform rewraps every other line. */
function report(headline: string, { detail }: Failure, advice: string): UserError {
  return new UserError(`${headline}\n\n${detail.trim().replace(/^/gm, "  ")}\n\n${advice}`);
}

async function tryIn(site: Site, trial: Trial, environment: Environment): Promise<Failure | undefined> {
  const { path, fn } = trial;
  // A pod that several functions share cannot be given up.
  if (poolSizeOf(environment.spec) === 0 || environment.spec.allowedFunctionsPerContainer === "infinite") {
    const copy = { path, owner: fn.metadata.name, original: environment };
    return withTrialEnvironment(site, copy, (standIn) => tryInPool(site, trial, standIn));
  }
  await awaitPool(site, environment, { path });
  return tryInPool(site, trial, environment);
}

async function tryCode(site: Site, trial: Trial): Promise<Failure | undefined> {
  const { path, fn } = trial;
  const environment = await readEnvironment(site, fn.spec.environment.name, path);
  const isPooled = executorOf(fn) === "poolmgr";
  if (isPooled && poolSizeOf(environment.spec) === 0) {
    throw new UserError(
      `${path}: Environment "${environment.metadata.name}" has a pool of 0, so no pod would ever run this function. Raise it, or use Executor.deployment().`,
    );
  }
  const failure = await tryIn(site, trial, environment);
  // The check may have taken the pool's last pod, and a function with callers is about to need one.
  const labelSelector = `functionName=${fn.metadata.name},functionNamespace=${site.namespace}`;
  const hasCallers =
    isPooled && (await site.cluster.listMetadata("Pod", { namespace: site.podNamespace, labelSelector })).length > 0;
  if (hasCallers && !failure) await awaitPool(site, environment, { path });
  return failure;
}

export async function checkFunction(cluster: Cluster, input: FunctionCheckInput): Promise<void> {
  const { path, name, namespace, labels, spec, healthCheck } = input;
  const site = await findSite(cluster, input);
  const trial: Trial = { path, fn: { metadata: { name, namespace, labels }, spec }, healthCheck };
  const failure = await inTurn(() => (executorOf(trial.fn) === "container" ? tryContainer : tryCode)(site, trial));
  if (!failure) return;
  const what = failure.stage === "load" ? "does not load" : "failed its healthCheck";
  const advice = "If it needs something else of this deploy to be there first, list that in dependsOn.";
  throw report(`${path}: the new code ${what}, so it gets no traffic.`, failure, advice);
}

function settingsOf({
  runtime,
  resources = {},
  imagepullsecret = "",
  keeparchive = false,
}: Spec<"Environment">): object {
  return { runtime, resources, imagepullsecret, keeparchive };
}

/** An edited Environment reaches its functions at once, with the code that they have then. */
export async function checkEnvironment(cluster: Cluster, input: EnvironmentCheckInput): Promise<void> {
  const { path, name, namespace, functions } = input;
  const live = await cluster.get("Environment", input);
  if (!live || isDeepStrictEqual(settingsOf(live.spec), settingsOf(input.spec))) return;
  const checkOf = ({ metadata }: FissionFunction): (typeof functions)[string] | undefined =>
    Object.hasOwn(functions, metadata.name) ? functions[metadata.name] : undefined;
  const trials = (await cluster.list("Function", { namespace, labelSelector: `!${LABELS.job}` }))
    .filter((fn) => fn.spec.environment.name === name && checkOf(fn) !== false)
    .map((fn): Trial => ({ path, fn, healthCheck: checkOf(fn) || undefined }));
  if (trials.length === 0) return;

  const site = await findSite(cluster, input);
  const original = { ...live, spec: { ...live.spec, ...settingsOf(input.spec) } };
  const tryAll = async (edited: Environment): Promise<void> => {
    for (const trial of trials) {
      const failure = await tryInPool(site, trial, edited);
      // A function that fails as things are must not hold up what may be its repair.
      if (!failure || (await tryIn(site, trial, live).catch(() => failure))) continue;
      const headline = `${path}: the function "${trial.fn.metadata.name}" would stop working with the new settings, so they were not applied.`;
      throw report(
        headline,
        failure,
        "First deploy code that works with both settings, or move the function to a second Environment.",
      );
    }
  };
  await inTurn(() => withTrialEnvironment(site, { path, owner: name, original }, tryAll));
}
