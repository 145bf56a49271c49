/** The series that Fission's routers and executors export, in Prometheus's format. */
export const METRICS = {
  /** From a router, by `CALL_LABELS`. */
  calls: "fission_function_calls_total",
  /** The same, for a status of 400 or more. */
  errors: "fission_function_errors_total",
  /**
   * Despite its name, all the time from a call's arrival at the router to its response's headers: the wait for a pod,
   * a cold start and the function's own work. Before 1.25 it is a summary, whose quantiles cannot be added up.
   */
  latency: "fission_function_overhead_seconds",
  /** From an executor, by `FUNCTION_LABELS`: the pods that it has loaded, or the Deployments that it has made. */
  coldStarts: "fission_function_cold_starts_total",
} as const;

export const FUNCTION_LABELS = ["function_namespace", "function_name"] as const;
export const CALL_LABELS = [...FUNCTION_LABELS, "path", "method", "code"] as const;
