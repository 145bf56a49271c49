/** `cdktf-fission/testing`: calls a handler or a web application in a unit test, as Fission would. It loads no CDKTF. */
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { adapt } from "../adapters/node/adapt";
import { listen } from "../base/loopback";
import type { AuthClaims } from "../contracts/auth-claims";
import { CLAIMS_HEADER } from "../contracts/front-door";
import type { State } from "../contracts/state";
import { createApp, type Handler } from "../local/hosts/node-runtime";
import { fakeState } from "./fake-state";

export { fakeState };
export type { AuthClaims };
export type { State, WriteOptions } from "../contracts/state";

/** The request of a `call`. */
export interface CallOptions {
  /**
   * The method.
   * @default - "POST" with a body, else "GET"
   */
  readonly method?: string;
  /**
   * The path and query that the function sees.
   * @default "/"
   */
  readonly path?: string;
  /**
   * The headers.
   * @default {}
   */
  readonly headers?: Readonly<Record<string, string>>;
  /**
   * The body: a string as text, bytes as they are, anything else as JSON.
   * @default - none
   */
  readonly body?: unknown;
  /**
   * The route's variables, decoded.
   * @default {}
   */
  readonly params?: Readonly<Record<string, string>>;
  /**
   * The caller's claims, as a route's `auth` would pass them on.
   * @default - none, as on an open route
   */
  readonly claims?: AuthClaims;
  /**
   * The function's state. Pass the same `fakeState()` to several calls.
   * @default - an empty one, which only a handler gets
   */
  readonly state?: State;
}

/** What the caller of a function gets. */
export interface CallResult {
  /** The status. It is 500 if the handler throws. */
  readonly status: number;
  /** The headers, by their names in lower case. */
  readonly headers: Readonly<http.IncomingHttpHeaders>;
  /** Parsed if it is JSON, and otherwise the text. */
  readonly body: unknown;
  /** The body as it was sent. */
  readonly bytes: Buffer;
}

function encode(body: unknown): [Uint8Array | string | undefined, string?] {
  if (body === undefined) return [undefined];
  if (body instanceof Uint8Array) return [body, "application/octet-stream"];
  return typeof body === "string" ? [body, "text/plain; charset=utf-8"] : [JSON.stringify(body), "application/json"];
}

function send(
  port: number,
  { method, path = "/", headers, body, params = {}, claims }: CallOptions,
): Promise<http.IncomingMessage> {
  const [content, type] = encode(body);
  const { pathname, search } = new URL(`http://function${path.replace(/^\/?/, "/")}`);
  const fromRouter = Object.entries(params).map(
    ([name, value]) => [`x-fission-params-${name}`, Buffer.from(value).toString("latin1")] as const,
  );
  const bytes = Buffer.from(content ?? "");
  const options = {
    ...{ host: "127.0.0.1", port, agent: false, path: pathname + search },
    method: method ?? (content === undefined ? "GET" : "POST"),
    headers: {
      ...(type && { "content-type": type, "content-length": bytes.length }),
      "x-fission-full-url": pathname + search,
      ...Object.fromEntries(fromRouter),
      ...(claims && { [CLAIMS_HEADER]: Buffer.from(JSON.stringify(claims)).toString("base64url") }),
      ...headers,
    },
  };
  return new Promise((resolve, reject) => http.request(options, resolve).on("error", reject).end(bytes));
}

/** Sends `handler`, or an application such as Express's or Hono's, one request through the runtime's parsers. */
export async function call(handler: object, options: CallOptions = {}): Promise<CallResult> {
  const adapted = await adapt(handler, {
    state: options.state ?? fakeState(),
    hasState: options.state !== undefined,
    hasGate: options.claims !== undefined,
  });
  const server = await listen(http.createServer(adapted.listener(createApp(adapted.handler as Handler))));
  try {
    const response = await send(server.port, options);
    const { statusCode: status = 0, headers } = response;
    const bytes = await buffer(response);
    const isJson = bytes.length > 0 && /[/+]json\b/.test(headers["content-type"] ?? "");
    return { status, headers, bytes, body: isJson ? JSON.parse(bytes.toString()) : bytes.toString() };
  } finally {
    await server.close();
  }
}
