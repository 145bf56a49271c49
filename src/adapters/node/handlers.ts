/** Gives a plain handler its variables, claims and state, logs its errors whole, and answers if its result has no status. */
import type { IncomingMessage, ServerResponse } from "node:http";
import type { State } from "../../contracts/state";

/** The runtime passes a context and maybe a callback, or a WebSocket and the set of them all. */
export type RuntimeHandler = (...parameters: unknown[]) => unknown;

const PARAMETER = "x-fission-params-";

/** Headers lose the case of a name, and Node reads their UTF-8 as Latin-1. */
function paramsOf({ headers }: IncomingMessage): Record<string, string> {
  const entries = Object.entries(headers)
    .filter(([name]) => name.startsWith(PARAMETER))
    .map(([name, value]) => [name.slice(PARAMETER.length), Buffer.from(String(value), "latin1").toString()] as const);
  const get = (params: Record<string, string>, key: string | symbol): unknown =>
    typeof key === "string" && Object.hasOwn(params, key.toLowerCase())
      ? params[key.toLowerCase()]
      : Reflect.get(params, key);
  return new Proxy(Object.fromEntries(entries), { get });
}

/** The runtime logs only the message. */
function logged(error: unknown): never {
  console.error(error);
  throw error;
}

interface Context {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
}

type Reply = (status: unknown, ...rest: unknown[]) => void;

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

/** The runtime would leave the caller waiting until the function's time is up. */
function refusal(result: unknown, takesCallback: boolean): { status: number; body: string } {
  const hint = isObject(result) && "statusCode" in result ? " Fission does not read statusCode." : "";
  const body = takesCallback
    ? `The handler gave no status.${hint} With two parameters it must call callback(status, body, headers). With one it can return { status, body, headers }.`
    : `The handler returned no status.${hint} Return { status, body, headers }, as in { status: 200, body: "ok" }.`;
  console.error(body);
  return { status: 500, body };
}

async function callReturning(handler: RuntimeHandler, context?: Context): Promise<unknown> {
  let hasResponse = false;
  const watched = context && {
    ...context,
    get response(): ServerResponse {
      hasResponse = true;
      return context.response;
    },
  };
  const result = await (watched ? handler(watched) : handler());
  if (context?.response.headersSent) return {};
  // One that has taken the response may still be writing it.
  const answersItself = hasResponse && isObject(result) && Object.keys(result).length === 0;
  return answersItself || (isObject(result) && result.status) ? result : refusal(result, false);
}

async function callWithCallback(handler: RuntimeHandler, context: Context, reply: Reply): Promise<void> {
  const refuse = (result: unknown): void => {
    if (context.response.headersSent) return;
    const { status, body } = refusal(result, true);
    reply(status, body);
  };
  try {
    const result = await handler(context, (status: unknown, ...rest: unknown[]) =>
      status ? reply(status, ...rest) : rest.length > 0 && refuse(rest[0]),
    );
    if (isObject(result) && result.constructor === Object && (result.status ?? result.statusCode)) refuse(result);
  } catch (error) {
    console.error(error);
    if (!context.response.headersSent) reply(500, "Internal server error");
  }
}

export function enriched(handler: RuntimeHandler, state: State): RuntimeHandler {
  const call: RuntimeHandler = (...parameters) => {
    const [context, second] = parameters as [Context | undefined, unknown];
    if (context && !context.request) return handler(...parameters);
    if (context) {
      Object.assign(context, { state, env: process.env });
      Object.assign(context.request, { params: paramsOf(context.request) });
    }
    return context && typeof second === "function"
      ? callWithCallback(handler, context, second as Reply)
      : callReturning(handler, context).catch(logged);
  };
  // The runtime goes by the number of parameters.
  return Object.defineProperty(call, "length", { value: handler.length });
}
