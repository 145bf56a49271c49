/** The runs of Workflows. */
import { UserError } from "../../base/user-error";
import type { Failure } from "../../fission/workflows/document";
import { CANCEL_ANNOTATION, hasEnded, type Phase, type RunEvent } from "../../fission/workflows/runs";
import type { WorkflowSpec } from "../../fission/workflows/spec";
import { isObjectName, type Stored } from "../api/objects";
import { type CallService, parsed, withService } from "../components/services";
import type { Session } from "../session";
import { requireOn } from "./requirements";
import { type StepRecord, stepsOf } from "./steps";

type Run = Stored<"WorkflowRun">;

export interface RunSummary {
  readonly name: string;
  readonly workflow: string;
  readonly phase: Phase;
  /** ISO 8601. */
  readonly startedAt: string;
  readonly finishedAt?: string;
  /** The steps that it is at. */
  readonly activeSteps: readonly string[];
  readonly errorType?: string;
}

export interface RunDetails extends RunSummary {
  readonly input: unknown;
  readonly output?: unknown;
  readonly error?: Failure;
  /** The Workflow as it was when the run began. Absent until then. */
  readonly spec?: WorkflowSpec;
  readonly steps: readonly StepRecord[];
}

function summarize({ metadata, spec, status = {} }: Run): RunSummary {
  const {
    phase = "Pending",
    startedAt = metadata.creationTimestamp!,
    finishedAt,
    activeStates = [],
    errorType,
  } = status;
  const activeSteps = hasEnded(status) ? [] : activeStates;
  return { name: metadata.name, workflow: spec.workflowRef, phase, startedAt, finishedAt, activeSteps, errorType };
}

/** Newest first. */
export async function listRuns(session: Session, workflow?: string): Promise<RunSummary[]> {
  await requireOn(session, "workflows");
  const runs = (await session.cluster.list("WorkflowRun", { namespace: session.namespace })).map(summarize);
  return runs
    .filter((run) => !workflow || run.workflow === workflow)
    .sort((a, b) => b.startedAt.localeCompare(a.startedAt));
}

/** Empty for a run that has not begun. */
export async function readHistory(call: CallService, { metadata }: Run, io?: "true"): Promise<RunEvent[]> {
  const { namespace, name, uid } = metadata;
  return parsed<RunEvent[]>(await call(`/history/${namespace}/${name}`, { query: { uid, io } })) ?? [];
}

async function findRun(session: Session, name: string): Promise<Run> {
  const { cluster, namespace } = session;
  await requireOn(session, "workflows");
  const run = isObjectName(name) && (await cluster.get("WorkflowRun", { namespace, name }));
  if (!run)
    throw new UserError(`There is no run "${name}" in namespace "${namespace}". \`cdktf-fission runs\` lists them.`);
  return run;
}

export async function readRun(session: Session, name: string): Promise<RunDetails> {
  const run = await findRun(session, name);
  const events = await withService(session, "workflow", (call) => readHistory(call, run, "true"));
  const end = hasEnded(run.status) ? events.filter(({ type }) => type.startsWith("Run")).at(-1) : undefined;
  const { errorType } = run.status ?? {};
  return {
    ...summarize(run),
    input: run.spec.input ?? null,
    output: end?.output,
    error: errorType ? { errorType, cause: end?.cause ?? null } : undefined,
    spec: events[0]?.spec,
    steps: stepsOf(events),
  };
}

/** A call that is under way is not stopped. */
export async function cancelRun(session: Session, name: string): Promise<void> {
  const { metadata, status } = await findRun(session, name);
  if (hasEnded(status)) throw new UserError(`The run "${name}" has ended already, as ${status!.phase}.`);
  await session.cluster.patch("WorkflowRun", metadata, { metadata: { annotations: { [CANCEL_ANNOTATION]: "true" } } });
}
