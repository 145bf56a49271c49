/** A run goes by its Workflow as that was when it began, so the functions that it names must outlast it. */
import { UserError } from "../../base/user-error";
import { until } from "../../base/waiting";
import type { Cluster } from "../../cluster/api/client";
import { ignoring } from "../../cluster/api/errors";
import type { Stored } from "../../cluster/api/objects";
import { withService } from "../../cluster/components/services";
import { readHistory } from "../../cluster/background/runs";
import type { Session } from "../../cluster/session";
import { DEFAULTS } from "../../fission/defaults";
import { LABELS } from "../../fission/labels";
import { statesAfter, tasksOf } from "../../fission/workflows/graph";
import { hasEnded } from "../../fission/workflows/runs";
import type { Graph } from "../../fission/workflows/spec";
import type { Journal } from "../journal";

const RUN_SECONDS = 60;

const unlessAbsent = ignoring("no-fission", "forbidden");

export async function ownWorkflows(
  cluster: Cluster,
  journal: Journal,
  namespace: string,
): Promise<Stored<"Workflow">[]> {
  const all = (await cluster.list("Workflow", { namespace }).catch(unlessAbsent)) ?? [];
  return all.filter(({ metadata }) => journal.isOwn(metadata));
}

function renamed<G extends Graph>(graph: G, names: ReadonlyMap<string, string>): G {
  const states = Object.entries(graph.states).map(([key, { function: task, branches, ...rest }]) => {
    const aimed = task && { ...task, name: names.get(task.name) ?? task.name };
    return [key, { ...rest, function: aimed, branches: branches?.map((branch) => renamed(branch, names)) }];
  });
  return { ...graph, states: Object.fromEntries(states) as Graph["states"] };
}

/** Has the stack's Workflows call other functions. `names` has each one's successor. */
export async function repointWorkflows(
  cluster: Cluster,
  journal: Journal,
  namespace: string,
  names: ReadonlyMap<string, string>,
): Promise<void> {
  for (const { metadata, spec } of await ownWorkflows(cluster, journal, namespace)) {
    if (tasksOf(spec).some((name) => names.has(name)))
      await cluster.patch("Workflow", metadata, { spec: renamed(spec, names) }).catch(ignoring("not-found"));
  }
}

/** The functions that a run may still call from where it is. */
function tasksAhead(graph: Graph, active: readonly string[] = []): string[] {
  const known = active.filter((name) => Object.hasOwn(graph.states, name));
  if (known.length === 0) return tasksOf(graph);
  const ahead = [...known, ...statesAfter(graph, known)];
  return tasksOf({ ...graph, states: Object.fromEntries(ahead.map((name) => [name, graph.states[name]!])) });
}

/** Says which run still needs one of `names`, be it a function or, for a run that has not begun, its Workflow. */
async function findHolder(session: Session, names: readonly string[]): Promise<string | undefined> {
  const { cluster, namespace } = session;
  const runs = ((await cluster.list("WorkflowRun", { namespace }).catch(unlessAbsent)) ?? []).filter(
    ({ status }) => !hasEnded(status),
  );
  if (runs.length === 0) return undefined;
  return withService(session, "workflow", async (call) => {
    for (const run of runs) {
      const [{ spec } = {}] = await readHistory(call, run);
      const needed = (spec ? tasksAhead(spec, run.status?.activeStates) : [run.spec.workflowRef]).find((name) =>
        names.includes(name),
      );
      if (needed) return `The run ${run.metadata.name} still needs ${needed}`;
    }
    return undefined;
  });
}

/** Ends once no run needs the functions `names`. `outcome` is for the error. */
export async function awaitRuns(session: Session, names: readonly string[], outcome: string): Promise<void> {
  let holder: string | undefined;
  if (names.length === 0 || (await until(RUN_SECONDS, async () => !(holder = await findHolder(session, names)))))
    return;
  throw new UserError(
    `${holder}, ${outcome}. Deploy again once such runs have ended, or end them with \`cdktf-fission runs cancel\`.`,
  );
}

/** Fission removes only the old runs of a Workflow that still exists. */
export async function pruneStrayRuns(cluster: Cluster, namespace: string): Promise<void> {
  const workflows = (await cluster.listMetadata("Workflow", { namespace })).map(({ name }) => name);
  const labelSelector = `${LABELS.workflow},${LABELS.workflow} notin (${workflows.join(",")})`;
  for (const { metadata, status } of await cluster.list("WorkflowRun", { namespace, labelSelector })) {
    if (Date.now() - Date.parse(status?.finishedAt ?? "") > 1000 * DEFAULTS.workflow.keepRunsSeconds)
      await cluster.delete("WorkflowRun", metadata);
  }
}
