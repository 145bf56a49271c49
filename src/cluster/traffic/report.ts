/** Traffic as `metrics` and the console show it. */
import type { Figures, Latency } from "./counts";
import type { Step, Traffic } from "./timeline";

export const LATENCY_MEANING =
  "Latency runs from a call's arrival at the router to its response's headers, with any cold start. ≈ marks an estimate.";

export interface TrafficReport {
  readonly since?: string;
  readonly functions: readonly (Figures & { readonly name: string })[];
  readonly stepSeconds: number;
  /** Of all those functions together. */
  readonly history: readonly Step[];
  readonly warnings: readonly string[];
}

/** `names` are the functions that exist. Fission goes on exporting the series of those that are gone. */
export function reportOf({ timeline, since, warnings }: Traffic, names: readonly string[]): TrafficReport {
  const functions = names.map((name) => ({ name, ...timeline.totalOf([name]) }));
  return { since, functions, stepSeconds: timeline.stepMs / 1000, history: timeline.historyOf(names), warnings };
}

export function formatDuration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

function formatLatency(latency: Latency | undefined, key: "mean" | "p50" | "p95"): string {
  const seconds = latency?.[key];
  if (seconds === undefined) return "-";
  return (key === "mean" ? "" : seconds === latency?.limit ? "≥ " : "≈ ") + formatDuration(1000 * seconds);
}

/** By heading. */
export const COLUMNS: Readonly<Record<string, (figures: Figures) => string>> = {
  Calls: ({ calls }) => String(calls),
  Errors: ({ errors }) => String(errors),
  "5xx": ({ serverErrors }) => String(serverErrors),
  Mean: ({ latency }) => formatLatency(latency, "mean"),
  P50: ({ latency }) => formatLatency(latency, "p50"),
  P95: ({ latency }) => formatLatency(latency, "p95"),
  "Cold starts": ({ coldStarts }) => String(coldStarts),
};
