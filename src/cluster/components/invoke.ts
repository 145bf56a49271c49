/** Calls a function through the router's internal route, so it needs no trigger and no public address. */
import { validateHeaderName, validateHeaderValue, type IncomingMessage } from "node:http";
import { sha256Hex } from "../../base/bytes";
import { UserError } from "../../base/user-error";
import { INTERNAL_ROUTER_PORT, internalPath, ROUTER_LABELS, ROUTER_PORT } from "../../fission/components/services";
import { DEFAULTS } from "../../fission/defaults";
import { TOOLS_MANAGER } from "../api/client";
import { send } from "../api/http";
import type { Pod } from "../api/objects";
import { findReadyPod, forwardToPod } from "../api/port-forward";
import type { FissionFunction } from "../deployed/functions";
import type { Session } from "../session";
import { loadSigner } from "./signer";

export interface Call {
  readonly method: string;
  /** The path and query that the function sees. */
  readonly path: string;
  /** Each as `Name: value`. */
  readonly headers: readonly string[];
  readonly body?: Buffer;
}

/** Sends the call, and keeps the connection open while `read` consumes the response. `sentAt` is a `performance.now()`. */
export async function invoke<T>(
  session: Session,
  fn: FissionFunction,
  call: Call,
  read: (response: IncomingMessage, sentAt: number) => Promise<T>,
): Promise<T> {
  const { cluster, namespace, fissionNamespace } = session;
  const method = call.method.toUpperCase();
  if (!/^[A-Z]+$/.test(method)) throw new UserError(`"${call.method}" is not an HTTP method. Use one such as POST.`);
  const headers = parseHeaders(call.headers);
  const body = call.body ?? Buffer.alloc(0);
  const uri = internalPath(namespace, fn.metadata.name) + subpath(call.path);

  const labelSelector = `application=${ROUTER_LABELS.application}`;
  const pod = await findReadyPod(cluster, { namespace: fissionNamespace, labelSelector });
  const internalPort = internalPortOf(pod);
  const signer = internalPort
    ? await loadSigner(cluster, "router-internal", [fissionNamespace, namespace], pod)
    : undefined;

  const router = await forwardToPod(cluster, pod, internalPort ?? ROUTER_PORT);
  try {
    const signed = signer?.headers({ method, uri, bodyHash: sha256Hex(body) });
    const sentAt = performance.now();
    const response = await send(router.url, {
      method,
      path: uri,
      headers: { "user-agent": TOOLS_MANAGER, ...headers, ...signed },
      body,
      timeout: longestWaitSeconds(fn) * 1000,
      agent: false,
    });
    if (signer && isSignatureRefusal(response)) throw signer.rejection();
    return await read(response, sentAt);
  } catch (error) {
    throw error instanceof UserError ? error : router.explain(error);
  } finally {
    await router.close();
  }
}

/** Before 1.23 the router has no internal listener, and serves these routes unsigned on the public one. */
export function internalPortOf(router: Pod): number | undefined {
  const ports = router.spec?.containers.flatMap((container) => container.ports ?? []);
  return ports?.find((port) => port.name === "internal" || port.containerPort === INTERNAL_ROUTER_PORT)?.containerPort;
}

/** The router's own 401 has neither a body nor a type, unlike a function's. */
function isSignatureRefusal({ statusCode, headers }: IncomingMessage): boolean {
  return statusCode === 401 && !headers["content-type"] && !Number(headers["content-length"]);
}

function parseHeaders(lines: readonly string[]): Record<string, string> {
  const headers = new Map<string, string>();
  for (const line of lines) {
    const [, name = "", value = ""] = /^([^:]*):(.*)$/s.exec(line) ?? [];
    try {
      validateHeaderName(name);
      validateHeaderValue(name, value);
    } catch {
      throw new UserError(`${JSON.stringify(line)} is not a header. Write it as "Name: value".`);
    }
    const earlier = headers.get(name.toLowerCase());
    headers.set(name.toLowerCase(), earlier ? `${earlier}, ${value.trim()}` : value.trim());
  }
  return Object.fromEntries(headers);
}

/** Escaped, and with dot segments resolved, so that it cannot lead to another function. */
function subpath(path: string): string {
  // No client sends a fragment, so a `#` can only be meant as text.
  const { pathname, search } = new URL(`http://function/${path.replace(/^\//, "").replaceAll("#", "%23")}`);
  // Go would escape these before it checks the signature.
  return (pathname === "/" ? "" : pathname.replace(/[|^]/g, encodeURIComponent)) + search;
}

function longestWaitSeconds({ spec }: FissionFunction): number {
  const coldStart = spec.InvokeStrategy.ExecutionStrategy?.SpecializationTimeout || DEFAULTS.specializationSeconds;
  return coldStart + Math.max(spec.functionTimeout || DEFAULTS.timeoutSeconds, spec.streaming?.idleTimeoutSeconds ?? 0);
}
