/** The step after objects are written, which ends once they are what answers. */
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Cluster } from "../../cluster/api/client";
import type { Stored } from "../../cluster/api/objects";
import type { Batch, Written } from "../../contracts/step-inputs";
import { executorOf, poolSizeOf } from "../../fission/components/workloads";
import type { Kind } from "../../fission/kinds";
import { takeOverFromCopies } from "../bridge/remove";
import { failWith, type Finding, findingFor } from "../failures";
import { Journal } from "../journal";
import { LiveObjects } from "../live-objects";
import { announce, ifAble } from "../run";
import { awaitIdlePod } from "./cold-starts";
import { rollOutDeployment } from "./deployment";
import { awaitPool, readEnvironment } from "./environments";
import { retireOldPods } from "./pool";
import { readBack } from "./read-back";
import { refreshRoutes, ROUTER_LAG_MS } from "./routes";

const ROLLOUTS_AT_ONCE = 10;

async function rollOut(live: LiveObjects, fn: Stored<"Function">, item: Written): Promise<void> {
  const { path, fissionNamespace } = item;
  const { name, namespace, generation = 1 } = fn.metadata;
  const fission = await live.fission({ namespace, fissionNamespace });
  const waits = item.whenUnable !== "skip";
  await refreshRoutes(fission, name);
  if (executorOf(fn) !== "poolmgr")
    return rollOutDeployment(fission, fn, { path, name, namespace, fissionNamespace, waits });
  if (!waits) return;
  const environment = await live.once(["pool", namespace, fn.spec.environment.name], async () => {
    const found = await readEnvironment(fission, fn.spec.environment.name, path);
    // When its pool has rolled, Fission removes the pods that came from the earlier one.
    if (poolSizeOf(found.spec) > 0) await awaitPool(fission, found, { path, ready: 0 });
    return found;
  });
  // A call from before the change may be waiting for the function's only pod.
  const { uid = "" } = environment.metadata;
  if (generation > 1) await live.once(["idle", uid], () => awaitIdlePod(fission, uid));
  await retireOldPods(fission, fn, environment);
}

class Serving {
  readonly findings: Finding[] = [];
  private readonly live: LiveObjects;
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

  /** Of the functions, those that have been written since the last deploy ended, or whose Environments have. */
  async rollOut(item: Written, fn: Stored<"Function">): Promise<"serving" | "deployed" | undefined> {
    const { namespace } = fn.metadata;
    const environment = await this.live.find("Environment", { name: fn.spec.environment.name, namespace });
    const isOwnRecent =
      environment && this.journal.isOwn(environment.metadata) && this.journal.isRecent(environment.metadata);
    if (!this.journal.isRecent(fn.metadata) && !isOwnRecent) return undefined;
    const isDone = await this.attempt(item, () => rollOut(this.live, fn, item).then(() => true));
    return isDone && item.whenUnable !== "skip" ? "serving" : "deployed";
  }
}

export async function serve(cluster: Cluster, input: Batch<Written>): Promise<void> {
  const items = Object.values(input.items).filter(({ object }) => object);
  const journal = await Journal.read(cluster, input);
  const serving = new Serving(cluster, journal);
  const stopIfFailed = (): void => void (serving.findings.length > 0 && failWith(serving.findings));
  const [functions, others] = [items.filter(isFunction), items.filter((item) => !isFunction(item))];

  const written = await serving.readBack(functions);
  stopIfFailed();
  const phases = await Promise.all([...written].map(([item, fn]) => serving.rollOut(item, fn as Stored<"Function">)));
  stopIfFailed();
  await takeOverFromCopies(
    cluster,
    journal,
    items.map(({ object }) => object!),
  );
  const rest = await serving.readBack(others);
  stopIfFailed();
  if ([...rest.values()].some(({ metadata }) => journal.isRecent(metadata))) await sleep(ROUTER_LAG_MS);
  for (const phase of ["serving", "deployed"] as const)
    announce(
      phase,
      [...written.keys()].filter((_, index) => phases[index] === phase).map(({ path }) => path),
    );
}

function isFunction({ object }: Written): boolean {
  return object?.kind === "Function";
}
