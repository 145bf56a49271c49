/** What Fission tells of a run. */
import type { WorkflowSpec } from "./spec";

export type Phase = "Pending" | "Running" | "Succeeded" | "Failed" | "Cancelled" | "TimedOut";

export interface RunStatus {
  phase?: Phase;
  activeStates?: string[];
  startedAt?: string;
  finishedAt?: string;
  output?: unknown;
  errorType?: string;
  cause?: string;
}

export const hasEnded = ({ phase = "Pending" }: RunStatus = {}): boolean => phase !== "Pending" && phase !== "Running";

export const CANCEL_ANNOTATION = "fission.io/cancel-requested";

export interface RunEvent {
  readonly seq: number;
  readonly at: string;
  readonly type:
    | "RunStarted"
    | "StepScheduled"
    | "StepSucceeded"
    | "StepFailed"
    | "TimerFired"
    | "BranchesJoined"
    | `Run${Exclude<Phase, "Pending" | "Running">}`;
  readonly state?: string;
  readonly attempt?: number;
  /** The index of a branch, and which visit of which state it belongs to, as in `ship@4`. */
  readonly branch?: string;
  readonly region?: string;
  /** On the first event: the Workflow as it was then. */
  readonly spec?: WorkflowSpec;
  readonly input?: unknown;
  /** The whole document after the step. */
  readonly output?: unknown;
  readonly errorType?: string;
  readonly cause?: unknown;
}
