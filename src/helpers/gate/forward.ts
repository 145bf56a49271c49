/** Passes a call on to its inner route, and the answer back, byte by byte. */
import http, { type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse } from "node:http";
import { endToEnd, splice } from "../../base/proxying";
import type { Hiding } from "../../contracts/front-door";

/** An idle connection is dropped before the router would drop it. */
const agent = new http.Agent({ keepAlive: true, timeout: 20_000 });

export interface Onward {
  readonly router: string;
  readonly inner: Hiding;
  /** The path and the query that the caller sent. */
  readonly url: string;
  readonly headers: OutgoingHttpHeaders;
}

/** The router adds these to each answer, and this one passes it twice. */
function answerHeaders({ headersDistinct }: IncomingMessage): OutgoingHttpHeaders {
  const vary = headersDistinct.vary?.filter((value) => value !== "Origin");
  const headers = { ...headersDistinct, vary, "x-content-type-options": undefined, "x-fission-request-id": undefined };
  return endToEnd(Object.fromEntries(Object.entries(headers).filter(([, values]) => values?.length)));
}

function optionsFor(request: IncomingMessage, { router, inner, url, headers }: Onward): http.RequestOptions {
  const { upgrade } = request.headers;
  const connection = [upgrade ? "Upgrade" : "keep-alive"];
  const sent = { ...endToEnd(headers), ...(upgrade && { upgrade }), host: inner.host ?? router };
  // The router would show the function the secret prefix in this header. It drops one that `Connection` lists.
  if (inner.prefix) connection.push("X-Fission-Full-Url");
  return {
    ...{ agent, method: request.method },
    path: inner.prefix ? inner.prefix + request.url : url,
    headers: { ...sent, ...(inner.prefix && { "x-forwarded-uri": url }), connection: connection.join(", ") },
  };
}

/** Rejects if no answer begins. */
export function forward(request: IncomingMessage, response: ServerResponse, onward: Onward): Promise<void> {
  return new Promise((resolve, reject) => {
    const outgoing = http.request(`http://${onward.router}`, optionsFor(request, onward));
    const leave = (): void => void (response.writableFinished || (resolve(), outgoing.destroy()));
    if (response.destroyed) return leave();
    response.once("close", leave);
    outgoing.on("error", reject);
    outgoing.once("upgrade", (answer, tunnel, head) => (resolve(), void splice(request.socket, answer, tunnel, head)));
    outgoing.once("response", (answer) => {
      resolve();
      response.writeHead(answer.statusCode!, answerHeaders(answer));
      if (!answer.headers["content-length"]) response.flushHeaders();
      answer.on("error", () => response.destroy()).pipe(response);
    });
    request.pipe(outgoing);
  });
}
