import { supports } from "./versions";

/** The router's path for a function that needs no trigger. The long form does not reach `default`. */
export function internalPath(namespace: string, name: string): string {
  return namespace === "default" ? `/fission-function/${name}` : `/fission-function/${namespace}/${name}`;
}

export const INTERNAL_ROUTER_PORT = 8889;

export const EXECUTOR_PORT = 8888;

/** A method that the router passes on and that no runtime knows. */
export const HANG_UP_METHOD = "HANGUP";

/** The labels of the router's pods. */
export const ROUTER_LABELS = { application: "fission-router", svc: "router" } as const;

/** Where a pod reaches `internalPath`. Before 1.23 that is the public listener. */
export function internalRouterUrl(fissionVersion: string, fissionNamespace: string): string {
  return supports(fissionVersion, "internalRouter")
    ? `http://router-internal.${fissionNamespace}:${INTERNAL_ROUTER_PORT}`
    : `http://router.${fissionNamespace}`;
}

/** The URL under which Fission's pods fetch an archive from its storage service. */
export function archiveUrl(fissionNamespace: string, id: string): string {
  return `http://storagesvc.${fissionNamespace}/v1/archive?id=${encodeURIComponent(id)}`;
}
