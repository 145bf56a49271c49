/** Signed calls to Fission's services, through the API server. */
import { buffer } from "node:stream/consumers";
import { sha256Hex } from "../../base/bytes";
import { UserError } from "../../base/user-error";
import { type ServiceName, SERVICES } from "../../fission/components/services";
import { ClusterError } from "../api/errors";
import { send } from "../api/http";
import { findReadyPod, forwardToPod } from "../api/port-forward";
import { selectorOf } from "../pods";
import type { Session } from "../session";
import { loadSigner } from "./signer";

export interface ServiceRequest {
  /** @default - POST with a body, else GET */
  readonly method?: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly headers?: Readonly<Record<string, string>>;
  /** Bytes as they are, anything else as JSON. */
  readonly body?: object;
}

/** Gives the body, or undefined for a 404. */
export type CallService = (path: string, request?: ServiceRequest) => Promise<Buffer | undefined>;

export const parsed = <T>(body: Buffer | undefined): T | undefined => body && (JSON.parse(body.toString()) as T);

/** Keeps a tunnel to one of the service's pods open while `work` runs. */
export async function withService<T>(
  { cluster, namespace, fissionNamespace }: Session,
  name: ServiceName,
  work: (call: CallService) => Promise<T>,
): Promise<T> {
  const { labels, port, signedAs } = SERVICES[name];
  const pod = await findReadyPod(cluster, { namespace: fissionNamespace, labelSelector: selectorOf(labels) });
  const signer = signedAs && (await loadSigner(cluster, signedAs, [fissionNamespace, namespace], pod));
  const tunnel = await forwardToPod(cluster, pod, port);
  const call: CallService = async (path, request = {}) => {
    const { method = request.body ? "POST" : "GET" } = request;
    const query = Object.entries(request.query ?? {}).filter((entry): entry is [string, string] => Boolean(entry[1]));
    const uri = query.length > 0 ? `${path}?${new URLSearchParams(query).toString()}` : path;
    const body = Buffer.isBuffer(request.body) ? request.body : Buffer.from(JSON.stringify(request.body) ?? "");
    const headers = { ...request.headers, ...signer?.headers({ method, uri, bodyHash: sha256Hex(body) }) };
    const options = { method, path: uri, headers, body, timeout: cluster.server.timeoutMs, agent: false };
    const response = await send(tunnel.url, options);
    const [status, answer] = [response.statusCode!, await buffer(response)];
    if (status === 401 && signer) throw signer.rejection();
    if (status < 300 || status === 404) return status === 404 ? undefined : answer;
    throw new ClusterError("refused", `Fission's ${name} answered ${status}: ${answer.toString().trim()}`);
  };
  try {
    return await work(call);
  } catch (error) {
    throw error instanceof UserError ? error : tunnel.explain(error);
  } finally {
    await tunnel.close();
  }
}
