/** How Fission's own components call a function. */
import type { OutgoingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import { sha256Hex } from "../../../base/bytes";
import { send } from "../../../cluster/api/http";
import type { ObjectRef } from "../../../cluster/api/objects";
import { internalPath } from "../../../fission/components/services";
import { signedHeaders } from "../../../fission/components/signing";
import type { Context } from "../../context";
import { mastersOf } from "../signatures";

export interface Outgoing {
  readonly method?: string;
  /** With its query. */
  readonly subpath?: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body: Buffer | string;
  readonly signal?: AbortSignal;
}

export interface Answer {
  readonly status: number;
  readonly body: Buffer;
  readonly type?: string;
}

export const isSuccess = (answer: Answer | undefined): answer is Answer => answer !== undefined && answer.status < 300;

export async function request(
  url: string,
  path: string,
  { method = "POST", headers, body, signal }: Outgoing,
): Promise<Answer> {
  // The router ends the call at the Function's own time limit.
  const response = await send(url, { method, path, headers, body, signal, agent: false, timeout: 0 });
  return { status: response.statusCode!, body: await buffer(response), type: response.headers["content-type"] };
}

export type CallFunction = (fn: Required<ObjectRef>, outgoing: Outgoing) => Promise<Answer>;

/** Through the router's internal route, signed. */
export function callerOf(context: Context, routerUrl: string): CallFunction {
  return ({ namespace, name }, { method = "POST", subpath = "", ...rest }) => {
    const uri = internalPath(namespace, name) + subpath;
    const [master] = mastersOf(context);
    const signed = master && signedHeaders(master, "router-internal", { method, uri, bodyHash: sha256Hex(rest.body) });
    return request(routerUrl, uri, { ...rest, method, headers: { ...rest.headers, ...signed } });
  };
}
