/**
 * What Fission or its CLI uses for a setting that is not given. The constructs send these, the local cluster applies
 * them, and the tools assume them. A change here changes every user's objects.
 */
import type { Release } from "./releases";

export const DEFAULTS = {
  namespace: "default",
  /** Where Fission's own pods run. */
  fissionNamespace: "fission",
  poolSize: 3,
  terminationGraceSeconds: 360,
  /** For an Environment that names none, where its CRD has a default. */
  undeclaredGraceSeconds: 90,
  /** For one call. */
  timeoutSeconds: 60,
  /** For a stream's silence. */
  streamIdleSeconds: 60,
  /** Until a pod that gets no call is removed. */
  idleTimeoutSeconds: 120,
  /** For a pod to load the code. It is also the least that Fission allows. */
  specializationSeconds: 120,
  concurrency: 500,
  requestsPerPod: 1,
  minScale: 1,
  targetCpuPercent: 80,
  schedule: { method: "POST", subpath: "/" },
  queue: {
    maxRetries: 0,
    contentType: "application/json",
    pollingIntervalSeconds: 30,
    cooldownSeconds: 300,
    minConsumers: 0,
    maxConsumers: 100,
  },
  background: { attempts: 3, maxAgeSeconds: 21_600 },
  /** These five are the library's own. */
  subscription: { maxRetries: 3 },
  workflow: { timeoutSeconds: 86_400, keepRuns: 1000, keepRunsSeconds: 604_800 },
  retry: { attempts: 3, backoffSeconds: 1, maxBackoffSeconds: 60 },
  keepReleases: 5,
  rollout: { steps: [10, 50], stepSeconds: 60, maxErrorPercent: 5 },
  canary: { stepPercent: 20, intervalSeconds: 120, failureThresholdPercent: 10 },
} as const;

/** The settings that `defaults` has, each from `given` unless it is undefined there. */
export function withDefaults<Given extends object, Defaults extends Partial<Given>>(
  given: Given,
  defaults: Defaults,
): Required<Pick<Given, keyof Defaults & keyof Given>> {
  const entries = Object.entries(defaults).map(([key, value]) => [key, given[key as keyof Given] ?? value]);
  return Object.fromEntries(entries) as Required<Given>;
}

/** Fission takes a `concurrency` below zero for no limit, and then starts a pod only when the others are full. */
export const ON_DEMAND = -1;

/**
 * The `concurrency` for pods that take several calls each. Up to a limit, Fission starts a pod for each call that finds
 * none ready. Where the executor admits every call, it passes over a pod that uses more than its CPU limit, or any CPU
 * if it has none, and would then hold calls for a pod that never comes. So there it keeps room for a few.
 */
export function sharedConcurrency(release: Release): number {
  return release.has("functionServices") ? ON_DEMAND : 10;
}
