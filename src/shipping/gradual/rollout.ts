/** Gives new code a growing share of its routes' calls, as a second Function, before the deploy moves anything. */
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../base/user-error";
import { until } from "../../base/waiting";
import { ignoring } from "../../cluster/api/errors";
import type { Metadata, ObjectOf, Stored } from "../../cluster/api/objects";
import type { LiveFission } from "../../cluster/components/live-fission";
import { excerptOf } from "../../cluster/loading/load-failure";
import { logOf } from "../../cluster/pods";
import { LiveTraffic } from "../../cluster/traffic/live";
import { type FunctionCheck, NOTE, type RolloutSettings, WAITING } from "../../contracts/step-inputs";
import { executorOf } from "../../fission/components/workloads";
import { DEFAULTS } from "../../fission/defaults";
import { LABELS, STATE_ANNOTATION } from "../../fission/labels";
import { nextNameOf, split, unsplit } from "../../fission/split-routes";
import { environmentCopy, functionCopy } from "../copies";
import type { Finding } from "../findings";
import { ownerReference } from "../releases/kept-code";
import { rollOutDeployment } from "../serving/deployment";
import { awaitPool, type Environment, REACTION_SECONDS } from "../serving/environments";
import { FEWEST_CALLS, type Tally, verdictOf } from "./verdict";

const LOOK_EVERY_MS = 1000;
const PODS_READ = 3;

export interface RolloutSubject {
  readonly item: FunctionCheck;
  readonly settings: RolloutSettings;
  /** As it is, with the old code. */
  readonly fn: Stored<"Function">;
  /** Set if the deploy is about to change it. */
  readonly environment?: Environment;
  readonly state: string;
}

export class Rollout {
  private readonly traffic: LiveTraffic;
  private readonly nextName: string;

  constructor(
    private readonly fission: LiveFission,
    private readonly subject: RolloutSubject,
  ) {
    this.traffic = new LiveTraffic(fission);
    this.nextName = nextNameOf(subject.item.name);
  }

  /** Leaves its copies and weights to `endRollouts`. It stops early once `signal` aborts. */
  async run(signal: AbortSignal): Promise<Finding | undefined> {
    const { item, settings } = this.subject;
    if ((await this.routes()).length === 0) return this.note("no route leads to it alone, so it moves in one step.");
    const next = await this.start();
    const timeoutSeconds = item.spec.functionTimeout || DEFAULTS.timeoutSeconds;
    for (const percent of settings.steps) {
      const before = await this.count();
      if (signal.aborted) return undefined;
      await this.checkWanted(next);
      await this.share(percent);
      console.log(`${item.path}${WAITING}the new code has had ${percent}% of the calls for ${settings.stepSeconds} s.`);
      const began = Date.now();
      let [tally, verdict]: [Tally?, ReturnType<typeof verdictOf>?] = [];
      while (!verdict && !signal.aborted) {
        await sleep(LOOK_EVERY_MS);
        const [{ calls, failures }] = await Promise.all([this.count(), this.checkWanted(next)]);
        const seconds = (Date.now() - began) / 1000;
        tally = { calls: calls - before.calls, failures: failures - before.failures, seconds };
        verdict = verdictOf(tally, { ...settings, timeoutSeconds });
      }
      if (verdict === "fail") return this.failure(next, percent, tally!);
      if (verdict === "too few")
        this.note(`at ${percent}% the new code had ${tally!.calls} calls. It takes ${FEWEST_CALLS} to judge it.`);
    }
    return undefined;
  }

  private note(text: string): undefined {
    console.log(`${NOTE}${this.subject.item.path}: ${text}`);
  }

  /** One that already has weights is a Canary's. */
  private async routes(): Promise<Stored<"HTTPTrigger">[]> {
    const { cluster, namespace } = this.fission;
    return (await cluster.list("HTTPTrigger", { namespace })).filter(({ spec }) => {
      const { type, name } = unsplit(spec.functionref);
      return type === "name" && name === this.subject.item.name;
    });
  }

  private async share(percent: number): Promise<void> {
    const spec = { functionref: split(this.subject.item.name, percent) };
    for (const { metadata } of await this.routes())
      await this.fission.cluster.patch("HTTPTrigger", metadata, { spec }).catch(ignoring("not-found"));
  }

  /** The copy from an earlier rollout may still be on its way out. */
  private async create<K extends "Function" | "Environment">(kind: K, copy: ObjectOf<K>): Promise<Stored<K>> {
    const { fn, state, item } = this.subject;
    const annotations = { ...copy.metadata.annotations, [STATE_ANNOTATION]: state };
    const metadata = { ...copy.metadata, annotations, ownerReferences: [ownerReference("Function", fn.metadata)] };
    const made = await until(3 * REACTION_SECONDS, () =>
      this.fission.cluster.create(kind, { ...copy, metadata }).catch(ignoring("conflict")),
    );
    if (made) return made;
    throw new UserError(`${item.path}: the ${kind} "${this.nextName}" is in the way of its rollout. Delete that.`);
  }

  private async start(): Promise<Metadata> {
    const { fission, nextName } = this;
    const { item, environment } = this.subject;
    const { path, name, namespace, labels } = item;
    const mark = { [LABELS.rollout]: name };
    let { spec } = item;
    if (environment) {
      const made = await this.create("Environment", environmentCopy(environment, nextName, mark));
      await awaitPool(fission, made, { path, shownAs: environment.metadata.name });
      spec = { ...spec, environment: { name: nextName, namespace } };
    }
    const copy = functionCopy({ metadata: { name, namespace, labels }, spec }, nextName, mark);
    const next = await this.create("Function", copy);
    if (executorOf(next) !== "poolmgr") await rollOutDeployment(fission, next, { path, waits: true });
    return next.metadata;
  }

  private async checkWanted(next: Metadata): Promise<void> {
    const { metadata } = (await this.fission.cluster.get("Function", next)) ?? {};
    if (metadata?.uid === next.uid && !metadata?.deletionTimestamp) return;
    throw new UserError(`${this.subject.item.path}: a rollback or another deploy has ended its rollout.`);
  }

  /** A router that was not read might hide failures, or bring those of an earlier rollout later. */
  private async count(): Promise<Omit<Tally, "seconds">> {
    let warnings: readonly string[] = [];
    const traffic = await until(3 * REACTION_SECONDS, async () => {
      const read = await this.traffic.read();
      return (warnings = read.warnings).length === 0 && read;
    });
    if (!traffic) throw new UserError(`${this.subject.item.path}: its rollout cannot be judged. ${warnings.join(" ")}`);
    const counts = traffic.timeline.countsOf([this.nextName]);
    return { calls: counts.figures.calls, failures: counts.failures };
  }

  private async failure({ uid }: Metadata, percent: number, { calls, failures }: Tally): Promise<Finding> {
    const { cluster, podNamespace: namespace } = this.fission;
    const { item, settings } = this.subject;
    const pods = await cluster.list("Pod", { namespace, labelSelector: `functionUid=${uid}` });
    const logs = await Promise.all(pods.slice(0, PODS_READ).map((pod) => logOf(cluster, pod)));
    return {
      path: item.path,
      headline: `${item.path}: with ${percent}% of the calls, the new code failed ${failures} of ${calls}, and maxErrorPercent is ${settings.maxErrorPercent}. All calls are back on the old code.`,
      detail: excerptOf(logs.join("\n")) || "It has logged nothing.",
    };
  }
}
