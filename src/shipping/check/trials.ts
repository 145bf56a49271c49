/** Loads new code, and the code that a changed Environment has now, with the settings that each will have. */
import pLimit from "p-limit";
import { UserError } from "../../base/user-error";
import { ClusterError } from "../../cluster/api/errors";
import type { LiveFission } from "../../cluster/components/live-fission";
import { TRIAL_PERMISSIONS } from "../../cluster/loading/trial-load";
import type { EnvironmentCheck, FunctionCheck, Subject, WhenUnable } from "../../contracts/step-inputs";
import { executorOf, poolSizeOf } from "../../fission/components/workloads";
import { LABELS, STATE_ANNOTATION } from "../../fission/labels";
import { type Finding, findingFor } from "../findings";
import type { LiveObjects } from "../live-objects";
import { awaitIdlePod } from "../serving/cold-starts";
import { awaitPool, type Environment, readEnvironment } from "../serving/environments";
import type { IfAble } from "../ability";
import { CHECKS_AT_ONCE, type Failure, type Trial, tryContainer, tryInPool, withTrialEnvironment } from "./candidate";
import { plannedChange } from "./planned";

const PERMISSIONS = [...TRIAL_PERMISSIONS, { verb: "list", group: "apps", resource: "deployments" }];

/** A pod takes seconds to start and a moment to load, so more start at once than are loaded. */
const TRIAL_POOL_SIZE = 12;

/** Keeps a pool from replacing pods that no check is left to take. */
function shrinker({ cluster }: LiveFission, { metadata, spec }: Environment): (left: number) => Promise<void> {
  let size = spec.poolsize!;
  return async (left) => {
    if (left > size - CHECKS_AT_ONCE) return;
    size = left;
    await cluster.patch("Environment", metadata, { spec: { poolsize: left } });
  };
}

function newCodeFinding({ path }: Trial, { stage, detail }: Failure): Finding {
  const what = stage === "load" ? "does not load" : "failed its healthCheck";
  const advice = "If it needs something else of this deploy to be there first, list that in dependsOn.";
  return { path, headline: `${path}: the new code ${what}, so it gets no traffic.`, detail, advice };
}

function oldCodeFinding({ path, fn }: Trial, { detail }: Failure): Finding {
  const headline = `${path}: the function "${fn.metadata.name}" would stop working with the new settings, so they were not applied.`;
  const advice = "First deploy code that works with both settings, or move the function to a second Environment.";
  return { path, headline, detail, advice };
}

/** All that is tried in one Environment. */
interface Batch {
  readonly name: string;
  readonly wanted?: EnvironmentCheck;
  readonly functions: FunctionCheck[];
}

interface PoolPlace {
  readonly fission: LiveFission;
  readonly path: string;
  readonly environment: Environment;
  /** Whether the cluster has it with these settings. */
  readonly isPresent: boolean;
}

/** Divides those of `trials` that can share pods. Each share takes one from a pool, and gives those that have passed. */
export type Sharing = (
  fission: LiveFission,
  trials: readonly Trial[],
  environment: Environment,
) => Promise<((pool: Environment) => Promise<Trial[]>)[]>;

export interface TrialOptions {
  /** The `STATE_ANNOTATION` of the copies. */
  readonly state: string;
  readonly ifAble: IfAble;
  readonly environments?: readonly EnvironmentCheck[];
  readonly sharing?: Sharing;
  /** Whether a pool's idle pods, which have read their Secrets already, will not do. */
  readonly needsNewPods?: boolean;
}

export class Trials {
  /** Each load takes a pod, and each batch may start a pool. */
  private readonly loads = pLimit(CHECKS_AT_ONCE);
  private readonly batches = pLimit(CHECKS_AT_ONCE);

  constructor(
    private readonly live: LiveObjects,
    private readonly options: TrialOptions,
  ) {}

  async run(functions: readonly FunctionCheck[]): Promise<Finding[]> {
    const batches = new Map<string, Batch>(
      (this.options.environments ?? []).map((wanted) => [
        `${wanted.namespace}/${wanted.name}`,
        { name: wanted.name, wanted, functions: [] },
      ]),
    );
    const containers = functions.filter((item) => executorOf(item) === "container");
    for (const item of functions.filter((each) => !containers.includes(each))) {
      const { name } = item.spec.environment;
      const key = `${item.namespace}/${name}`;
      if (!batches.has(key)) batches.set(key, { name, functions: [] });
      batches.get(key)!.functions.push(item);
    }
    const found = await Promise.all([
      ...containers.map((item) => this.attempt([item], () => this.loads(() => this.tryContainer(item)))),
      ...[...batches.values()].map((batch) =>
        this.attempt([...batch.functions, batch.wanted ?? []].flat(), () => this.batches(() => this.tryBatch(batch))),
      ),
    ]);
    return found.flat();
  }

  private async attempt(
    items: readonly (Subject & { whenUnable: WhenUnable })[],
    work: () => Promise<Finding[]>,
  ): Promise<Finding[]> {
    const { whenUnable, path } = items.find((item) => item.whenUnable === "fail") ?? items[0]!;
    return (await this.options.ifAble(whenUnable, work).catch((error: unknown) => [findingFor(path)(error)])) ?? [];
  }

  private fissionOf(subject: Subject): Promise<LiveFission> {
    return this.live.once(["trials", subject.namespace, subject.fissionNamespace], async () => {
      const fission = await this.live.fission(subject);
      if (fission.setting("ENABLE_ISTIO") === "true")
        throw new ClusterError("refused", "With enableIstio, Fission loads only functions that it has stored.");
      await fission.require(PERMISSIONS);
      return fission;
    });
  }

  private trialOf({ path, name, namespace, labels, spec, healthCheck }: FunctionCheck): Trial {
    const annotations = { [STATE_ANNOTATION]: this.options.state };
    return { path, fn: { metadata: { name, namespace, labels, annotations }, spec }, healthCheck };
  }

  private async tryContainer(item: FunctionCheck): Promise<Finding[]> {
    const trial = this.trialOf(item);
    const failure = await tryContainer(await this.fissionOf(item), trial);
    return failure ? [newCodeFinding(trial, failure)] : [];
  }

  /** An edited Environment reaches its functions at once, with the code that they have then. */
  private async usersOf({ path, name, namespace, functions }: EnvironmentCheck): Promise<Trial[]> {
    if (!functions) return [];
    const checkOf = (user: string): (typeof functions)[string] | undefined =>
      Object.hasOwn(functions, user) ? functions[user] : undefined;
    return (await this.live.list("Function", namespace))
      .filter(({ metadata, spec }) => spec.environment.name === name && !metadata.labels?.[LABELS.job])
      .filter(({ metadata }) => !metadata.labels?.[LABELS.rollout] && !metadata.labels?.[LABELS.keeperOf])
      .filter(({ metadata }) => checkOf(metadata.name) !== false)
      .map((fn) => ({ path, fn, healthCheck: checkOf(fn.metadata.name) || undefined }));
  }

  private async tryBatch({ name, wanted, functions }: Batch): Promise<Finding[]> {
    const subject = functions[0] ?? wanted!;
    const { path, namespace } = subject;
    const present = await this.live.find("Environment", { name, namespace });
    const planned = plannedChange(wanted, present);
    const users = planned && present ? await this.usersOf(wanted!) : [];
    if (functions.length + users.length === 0) return [];

    const fission = await this.fissionOf(subject);
    const environment = planned ?? present ?? (await readEnvironment(fission, name, path));
    const pooled = functions.find((item) => executorOf(item) === "poolmgr");
    if (pooled && poolSizeOf((wanted ?? environment).spec) === 0) {
      throw new UserError(
        `${pooled.path}: Environment "${name}" has a pool of 0, so no pod would ever run this function. Raise it, or use Executor.deployment().`,
      );
    }
    const trials = [...functions.map((item) => this.trialOf(item)), ...users];
    const failures = await this.load(fission, trials, environment, !planned && !this.options.needsNewPods);

    const findings: Finding[] = [];
    for (const [index, trial] of trials.entries()) {
      const failure = failures[index];
      if (!failure) continue;
      if (!users.includes(trial)) findings.push(newCodeFinding(trial, failure));
      // A function that fails as things are must not hold up what may be its repair.
      else if (await this.loadsAsItIs(fission, trial, present!)) findings.push(oldCodeFinding(trial, failure));
    }
    return findings;
  }

  private async loadsAsItIs(fission: LiveFission, trial: Trial, present: Environment): Promise<boolean> {
    try {
      return (await this.load(fission, [trial], present, true))[0] === undefined;
    } catch (error) {
      if (error?.constructor !== UserError) throw error;
      return false;
    }
  }

  /** Gives what is wrong with each of `trials`. */
  private async load(
    fission: LiveFission,
    trials: readonly Trial[],
    environment: Environment,
    isPresent: boolean,
  ): Promise<(Failure | undefined)[]> {
    const place = { fission, path: trials[0]!.path, environment, isPresent };
    const shares = (await this.options.sharing?.(fission, trials, environment)) ?? [];
    const passed = (await this.inPods(place, shares, (share, pool) => share(pool))).flat();
    const rest = trials.filter((trial) => !passed.includes(trial));
    const failures = await this.inPods(place, rest, (trial, pool) => tryInPool(fission, trial, pool));
    return trials.map((trial) => failures[rest.indexOf(trial)]);
  }

  /** Finds a pool with a pod for each of `trials`. */
  private async inPods<T, R>(
    { fission, path, environment, isPresent }: PoolPlace,
    trials: readonly T[],
    attempt: (trial: T, pool: Environment) => Promise<R>,
  ): Promise<R[]> {
    if (trials.length === 0) return [];
    const loadIn = async (pool: Environment, beforeEach?: (left: number) => Promise<void>): Promise<R[]> => {
      const loading = trials.map((trial, index) =>
        this.loads(async () => (await beforeEach?.(trials.length - index), attempt(trial, pool))),
      );
      // Each must have removed its pod before the pool goes.
      await Promise.allSettled(loading);
      return Promise.all(loading);
    };
    const { metadata, spec } = environment;
    // A pod that several functions share cannot be given up, and many checks would leave callers none.
    const spare = spec.allowedFunctionsPerContainer === "infinite" ? 0 : poolSizeOf(spec);
    if (!isPresent || spare === 0 || trials.length > Math.max(2 * spare, CHECKS_AT_ONCE)) {
      const annotations = { ...metadata.annotations, [STATE_ANNOTATION]: this.options.state };
      const original = { metadata: { ...metadata, annotations }, spec };
      const poolsize = Math.min(trials.length, TRIAL_POOL_SIZE);
      return withTrialEnvironment(fission, { path, original, poolsize }, (copy) =>
        loadIn(copy, shrinker(fission, copy)),
      );
    }
    await awaitPool(fission, environment, { path });
    const results = await loadIn(environment);
    // The checks may have taken the pool's last pod. A call that waits for one still asks for the old code.
    const functions = await this.live.list("Function", fission.namespace);
    if (functions.some((fn) => fn.spec.environment.name === metadata.name)) await awaitIdlePod(fission, metadata.uid!);
    return results;
  }
}
