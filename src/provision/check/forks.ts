/**
 * A pod takes seconds to start, and a fork of Python's runtime milliseconds. So many functions are loaded in forks, in
 * a few pods. Only a pass counts: any other function gets a pod of its own, which also tells the cause.
 */
import { randomBytes } from "node:crypto";
import { json } from "node:stream/consumers";
import { until } from "../../base/waiting";
import { send } from "../../cluster/api/http";
import type { Pod } from "../../cluster/api/objects";
import { forwardToPod } from "../../cluster/api/port-forward";
import type { LiveFission } from "../../cluster/components/live-fission";
import { isUsable } from "../../cluster/deployed/builds";
import { candidateName, withTrialLoad } from "../../cluster/loading/trial-load";
import { RUNTIME_PORT } from "../../fission/components/workloads";
import { LABELS } from "../../fission/labels";
import { type Environment, REACTION_SECONDS } from "../../shipping/serving/environments";
import type { Sharing } from "../../shipping/check/trials";
import { CHECKS_AT_ONCE, createCandidate, removingAfter, type Trial } from "../../shipping/check/candidate";
import LOADER from "./fork-loader.py";

/** The loader calls a method of these runtimes' own. */
const PYTHON_IMAGE = /(^|\/)python(-fastapi)?-env[:@]/;

/** For fewer, the loader's own pod saves little. */
const FEWEST = 7;
const FORKS_IN_A_POD = 25;
const LOAD_SECONDS = 20;

interface Fork {
  readonly trial: Trial;
  /** The code, in base64. */
  readonly literal: string;
}

/** A fork has no files from the fetcher, and cannot be called. */
function needsNoPod({ fn: { spec }, healthCheck }: Trial): boolean {
  return !healthCheck && !spec.state && !spec.secrets?.length && !spec.configmaps?.length;
}

/** Those of `trials` that forks can load, in one share for each pod. */
async function sharesOf(fission: LiveFission, trials: readonly Trial[], { spec }: Environment): Promise<Fork[][]> {
  const plain = trials.filter(needsNoPod);
  if (plain.length < FEWEST || !PYTHON_IMAGE.test(spec.runtime.image) || spec.keeparchive || spec.version < 2)
    return [];
  const forks: Fork[] = [];
  for (const trial of plain) {
    const { name = "" } = trial.fn.spec.package.packageref ?? {};
    const found = await fission.cluster.get("Package", { name, namespace: fission.namespace });
    const literal = found && isUsable(found) && found.spec.deployment?.literal;
    if (literal) forks.push({ trial, literal });
  }
  const pods = forks.length < FEWEST ? 0 : Math.min(Math.ceil(forks.length / FORKS_IN_A_POD), CHECKS_AT_ONCE);
  return Array.from({ length: pods }, (_, pod) => forks.filter((_, index) => index % pods === pod));
}

async function loadEach({ cluster }: LiveFission, pod: Pod, share: readonly Fork[]): Promise<Trial[]> {
  const passed: Trial[] = [];
  const tunnel = await forwardToPod(cluster, pod, RUNTIME_PORT);
  try {
    for (const { trial, literal } of share) {
      const entrypoint = trial.fn.spec.package.functionName ?? "";
      const body = JSON.stringify({ literal, entrypoint, seconds: LOAD_SECONDS });
      const headers = { "content-type": "application/json" };
      const request = { method: "POST", path: "/", headers, body, timeout: 2000 * LOAD_SECONDS };
      const answer = await send(tunnel.url, request)
        .then((response) => json(response) as Promise<{ loads?: boolean }>)
        // Some code has brought the pod down.
        .catch(() => undefined);
      if (!answer) break;
      if (answer.loads) passed.push(trial);
    }
  } finally {
    await tunnel.close();
  }
  return passed;
}

/** Takes a pod of `pool` for `share`, and returns the trials that have passed. */
function tryInForks(fission: LiveFission, share: readonly Fork[], pool: Environment): Promise<Trial[]> {
  const { cluster, namespace } = fission;
  const { metadata: first, spec } = share[0]!.trial.fn;
  const environment = { name: pool.metadata.name, namespace };
  const name = candidateName(first.name, randomBytes(4).toString("hex"));
  return removingAfter(fission, "Package", first.name, async () => {
    const { metadata } = await createCandidate(fission, "Package", {
      metadata: { name, namespace, labels: { [LABELS.candidate]: first.name }, annotations: first.annotations },
      spec: { environment, deployment: { type: "literal", literal: Buffer.from(LOADER).toString("base64") } },
    });
    await until(REACTION_SECONDS, async () => isUsable((await cluster.get("Package", metadata))!));
    const code = { packageref: { name, namespace }, functionName: "main" };
    const loader = { metadata: first, spec: { ...spec, environment, package: code } };
    return withTrialLoad(fission, loader, {}, (outcome) =>
      "pod" in outcome ? loadEach(fission, outcome.pod, share) : [],
    );
  });
}

export const inForks: Sharing = async (fission, trials, environment) =>
  (await sharesOf(fission, trials, environment)).map((share) => (pool) => tryInForks(fission, share, pool));
