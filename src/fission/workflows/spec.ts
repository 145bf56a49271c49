/** The specs of a Workflow and of a run of one. */
import * as z from "zod";
import { count, flag, functionref, retrySchema, text } from "../fields";

const quantity = z.unknown().optional().meta({ isQuantity: true });

const comparison = z.object({
  variable: text,
  stringEquals: text,
  numericEquals: quantity,
  numericGreaterThan: quantity,
  numericLessThan: quantity,
  booleanEquals: flag,
  isPresent: flag,
  isNull: flag,
});

const rule = comparison.extend({
  and: z.array(comparison).optional(),
  or: z.array(comparison).optional(),
  not: comparison.optional(),
  next: z.string(),
});

const branchState = z.object({
  type: z.enum(["Task", "Choice", "Parallel", "Map", "Wait", "Succeed", "Fail"]),
  function: functionref.optional(),
  timeout: text,
  retry: retrySchema.optional(),
  catch: z.array(z.object({ errorType: z.string(), next: z.string(), resultPath: text })).optional(),
  choices: z.array(rule).optional(),
  default: text,
  duration: text,
  inputPath: text,
  resultPath: text,
  outputPath: text,
  next: text,
  end: flag,
});

const state = branchState.extend({
  branches: z.array(z.object({ startAt: z.string(), states: z.record(z.string(), branchState) })).optional(),
  itemsPath: text,
  maxConcurrency: count,
});

export const workflowSchema = z.object({
  startAt: z.string(),
  states: z.record(z.string(), state),
  defaultRetry: retrySchema.optional(),
  timeout: text,
  historyRetention: z.object({ maxCount: count, maxAge: text }).optional(),
});

export const runSchema = z.object({
  workflowRef: z.string(),
  workflowGeneration: count,
  input: z.unknown().optional(),
});

export type Comparison = z.infer<typeof comparison>;
export type Rule = z.infer<typeof rule>;
export type State = z.infer<typeof state>;
export type WorkflowSpec = z.infer<typeof workflowSchema>;
/** A Workflow's states, or those of one of its branches. */
export type Graph = Pick<WorkflowSpec, "startAt" | "states">;

export const ERRORS = {
  all: "Fission.All",
  function: "Fission.FunctionError",
  permanent: "Fission.PermanentError",
  timeout: "Fission.Timeout",
  branch: "Fission.BranchFailed",
  path: "Fission.InvalidPath",
  noChoice: "Fission.NoChoiceMatched",
  failed: "Fission.Failed",
} as const;
