/** What the executor logs, as JSON lines, while it loads a function. Fission records a failed load nowhere else. */
export const EXECUTOR_LOG = {
  /** With `function` and `namespace`. */
  started: "choosing pod from pool",
  /** With the same. */
  loaded: "specialized pod",
  /** With `function` and `error`, and no namespace. */
  failed: "error getting service for function",
  /** The same, for a router of 1.26 or later that asks for one more pod. */
  failedToGrow: "error ensuring capacity for function",
} as const;
