import type { Release } from "../releases";
/** The router's path for a function that needs no trigger. The long form does not reach `default`. */
export function internalPath(namespace: string, name: string): string {
  return namespace === "default" ? `/fission-function/${name}` : `/fission-function/${namespace}/${name}`;
}

export const ROUTER_PORT = 8888;
export const INTERNAL_ROUTER_PORT = 8889;
export const EXECUTOR_PORT = 8888;
export const STORAGE_PORT = 8000;
/** Of the router and the executor alike. */
export const METRICS_PORT = 8080;

export const ARCHIVE_PATH = "/v1/archive";

/** "true" on an executor that gives each pooled function a Service, as it can from 1.26. */
export const FUNCTION_SERVICES_VARIABLE = "ENABLE_FUNCTION_SERVICES";

/** Holds the name of the TimeTrigger that makes a call. */
export const TIMER_HEADER = "x-fission-timer-name";

/** A method that the router passes on and that no runtime knows. */
export const HANG_UP_METHOD = "HANGUP";

/** The labels of the router's pods. */
export const ROUTER_LABELS = { application: "fission-router", svc: "router" } as const;
export const EXECUTOR_LABELS = { svc: "executor" } as const;
export const STORAGE_LABELS = { application: "fission-storage", svc: "storagesvc" } as const;

/** What the tools call beside the executor and the storage service. */
export const SERVICES = {
  router: {
    labels: { application: ROUTER_LABELS.application },
    port: INTERNAL_ROUTER_PORT,
    signedAs: "router-internal",
  },
  routerMetrics: { labels: { application: ROUTER_LABELS.application }, port: METRICS_PORT, signedAs: undefined },
  workflow: { labels: { svc: "workflow" }, port: 8892, signedAs: "workflow" },
  statesvc: { labels: { svc: "statesvc" }, port: 8893, signedAs: "stateapi" },
  /** Only with `statestore.mode` `embedded`. */
  statestore: { labels: { svc: "statestore" }, port: 8891, signedAs: "statestore" },
} as const;

export type ServiceName = keyof typeof SERVICES;

/** "true" on a router that asks every route's callers for its own login. */
export const LOGIN_VARIABLE = "AUTHENTICATION_ENABLED";

/** Where a pod reaches `internalPath`. Before 1.23 that is the public listener. */
export function internalRouterUrl(release: Release, fissionNamespace: string): string {
  return release.has("internalRouter")
    ? `http://router-internal.${fissionNamespace}:${INTERNAL_ROUTER_PORT}`
    : `http://router.${fissionNamespace}`;
}

/** The URL under which Fission's pods fetch an archive from its storage service. */
export function archiveUrl(fissionNamespace: string, id: string): string {
  return `http://storagesvc.${fissionNamespace}${ARCHIVE_PATH}?id=${encodeURIComponent(id)}`;
}

/** The id of an archive in Fission's storage service; undefined for a URL that points elsewhere. */
export function storageId(url: string): string | undefined {
  if (!URL.canParse(url)) return undefined;
  const { hostname, pathname, searchParams } = new URL(url);
  const stored = hostname.split(".")[0] === "storagesvc" && pathname === ARCHIVE_PATH;
  return (stored && searchParams.get("id")) || undefined;
}

/** How long the router keeps an idle connection to a pod. */
export const ROUTER_IDLE_MS = 30_000;
