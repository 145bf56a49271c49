import { messageOf } from "../../base/user-error";
import type { Cluster } from "../../cluster/api/client";
import { readUpTo, send } from "../../cluster/api/http";
import type { Pod } from "../../cluster/api/objects";
import { forwardToPod } from "../../cluster/api/port-forward";
import type { FissionFunction } from "../../cluster/deployed/functions";
import { excerptOf } from "../../cluster/loading/load-failure";
import { logOf } from "../../cluster/pods";
import type { HealthRequest } from "../../contracts/step-inputs";
import { RUNTIME_PORT } from "../../fission/components/workloads";
import { DEFAULTS } from "../../fission/defaults";

const QUOTED_BYTES = 1000;

/** Calls the pod as the router would call `fn`. Gives what was wrong with the answer, if anything. */
export async function healthProblemOf(
  cluster: Cluster,
  pod: Pod,
  fn: Pick<FissionFunction, "metadata" | "spec">,
  { method, path, headers, body, status: wanted }: HealthRequest,
): Promise<string | undefined> {
  const { pathname, search } = new URL(`http://function${path}`);
  const fromRouter = {
    "x-fission-full-url": pathname + search,
    "x-fission-function-name": fn.metadata.name,
    "x-fission-function-namespace": fn.metadata.namespace,
  };
  const port = fn.spec.podspec?.containers[0]?.ports?.[0]?.containerPort ?? RUNTIME_PORT;
  const timeout = 1000 * (fn.spec.functionTimeout || DEFAULTS.timeoutSeconds);
  const tunnel = await forwardToPod(cluster, pod, port);
  const call = async (): Promise<string | undefined> => {
    const request = {
      method,
      path: pathname + search,
      headers: { ...fromRouter, ...headers },
      body,
      timeout,
      agent: false,
    };
    const response = await send(tunnel.url, { ...request, signal: AbortSignal.timeout(timeout + 1000) });
    const status = response.statusCode ?? 0;
    if (wanted === undefined ? status >= 200 && status < 300 : status === wanted) return undefined;
    const { bytes } = await readUpTo(response, QUOTED_BYTES);
    return `answered ${status}, and not ${wanted ?? "2xx"}:\n${bytes.toString().trim() || "(empty)"}`;
  };
  const problem = await call()
    .catch((error: unknown) => `failed: ${messageOf(error)}.`)
    .finally(() => tunnel.close());
  if (problem === undefined) return undefined;
  return `${method} ${pathname} ${problem}\n\nThe function's log:\n${excerptOf(await logOf(cluster, pod)) || "(empty)"}`;
}
