/** The step after objects are written, which ends once they are what answers. */
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Cluster } from "../../cluster/api/client";
import type { Stored } from "../../cluster/api/objects";
import type { Batch, Written } from "../../contracts/step-inputs";
import type { Kind } from "../../fission/kinds";
import { type Finding, findingFor } from "../../shipping/findings";
import { LiveObjects } from "../../shipping/live-objects";
import { forgetEndedRollbacks } from "../../shipping/releases/stack-rollbacks";
import { awaitServing } from "../../shipping/serving/function";
import { ROUTER_LAG_MS } from "../../shipping/serving/routes";
import { takeOverEvents, takeOverFromCopies } from "../bridge/remove";
import { Journal } from "../journal";
import { announce, failWith, ifAble } from "../run";
import { awaitQueue } from "./queues";
import { readBack } from "./read-back";
import { record } from "./record";

const ROLLOUTS_AT_ONCE = 10;

class Serving {
  readonly findings: Finding[] = [];
  readonly live: LiveObjects;
  private readonly limit = pLimit(ROLLOUTS_AT_ONCE);

  constructor(
    cluster: Cluster,
    private readonly journal: Journal,
  ) {
    this.live = new LiveObjects(cluster);
  }

  /** Undefined if `work` failed or could not be done. */
  private attempt<T>({ path, whenUnable }: Written, work: () => Promise<T>): Promise<T | undefined> {
    const note = (error: unknown): undefined => void this.findings.push(findingFor(path)(error));
    return this.limit(() => ifAble(whenUnable, work).catch(note));
  }

  async readBack(items: readonly Written[]): Promise<Map<Written, Stored<Kind>>> {
    const found = await Promise.all(
      items.map((item) => this.attempt(item, () => readBack(this.live, item, item.object!))),
    );
    return new Map(items.flatMap((item, index) => (found[index] ? [[item, found[index]]] : [])));
  }

  /** Those that have been written since the last deploy ended, or whose Environments have. */
  async changedAmong(written: ReadonlyMap<Written, Stored<Kind>>): Promise<[Written, Stored<"Function">][]> {
    const { live, journal } = this;
    const changed: [Written, Stored<"Function">][] = [];
    for (const [item, fn] of written as ReadonlyMap<Written, Stored<"Function">>) {
      const { namespace } = fn.metadata;
      const { metadata } = (await live.find("Environment", { name: fn.spec.environment.name, namespace })) ?? {};
      if (journal.isRecent(fn.metadata) || (metadata && journal.isOwn(metadata) && journal.isRecent(metadata)))
        changed.push([item, fn]);
    }
    return changed;
  }

  async awaitQueues(written: ReadonlyMap<Written, Stored<Kind>>, fissionNamespace: string): Promise<void> {
    const waits = [...written].map(async ([item, object]) => {
      if (item.object?.kind !== "MessageQueueTrigger" || !this.journal.isRecent(object.metadata)) return;
      const session = { cluster: this.live.cluster, namespace: object.metadata.namespace, fissionNamespace };
      await this.attempt(item, () => awaitQueue(session, item.path, object as Stored<"MessageQueueTrigger">));
    });
    await Promise.all(waits);
  }

  async rollOut(item: Written, fn: Stored<"Function">): Promise<"serving" | "deployed"> {
    const waits = item.whenUnable !== "skip";
    const isDone = await this.attempt(item, () => awaitServing(this.live, fn, { ...item, waits }).then(() => true));
    return isDone && waits ? "serving" : "deployed";
  }
}

export async function serve(cluster: Cluster, input: Batch<Written>): Promise<void> {
  const items = Object.values(input.items).filter(({ object }) => object);
  const [journal] = await Promise.all([Journal.read(cluster, input), forgetEndedRollbacks(cluster, input.record)]);
  const serving = new Serving(cluster, journal);
  const stopIfFailed = (): void => void (serving.findings.length > 0 && failWith(serving.findings));
  const [functions, others] = [items.filter(isFunction), items.filter((item) => !isFunction(item))];
  const objects = items.map(({ object }) => object!);

  const [written] = await Promise.all([
    serving.readBack(functions),
    takeOverEvents(cluster, journal, objects, input.fissionNamespace),
  ]);
  stopIfFailed();
  const changed = await serving.changedAmong(written);
  const [phases] = await Promise.all([
    Promise.all(changed.map(([item, fn]) => serving.rollOut(item, fn))),
    ifAble("omit", () => record(serving.live, journal, input, changed)),
  ]);
  stopIfFailed();
  await takeOverFromCopies(cluster, journal, objects);
  const rest = await serving.readBack(others);
  stopIfFailed();
  await serving.awaitQueues(rest, input.fissionNamespace);
  stopIfFailed();
  if ([...rest.values()].some(({ metadata }) => journal.isRecent(metadata))) await sleep(ROUTER_LAG_MS);
  for (const phase of ["serving", "deployed"] as const)
    announce(
      phase,
      changed.filter((_, index) => phases[index] === phase).map(([{ path }]) => path),
    );
}

function isFunction({ object }: Written): boolean {
  return object?.kind === "Function";
}
