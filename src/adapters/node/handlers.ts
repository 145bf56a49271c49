/** Gives a plain handler its route's variables, and logs its errors whole. */
import type { IncomingMessage } from "node:http";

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

export function enriched(handler: RuntimeHandler): RuntimeHandler {
  const call: RuntimeHandler = (...parameters) => {
    const { request } = (parameters[0] ?? {}) as { request?: IncomingMessage };
    if (request) Object.assign(request, { params: paramsOf(request) });
    try {
      const result = handler(...parameters);
      return result instanceof Promise ? result.catch(logged) : result;
    } catch (error) {
      logged(error);
    }
  };
  // The runtime goes by the number of parameters.
  return Object.defineProperty(call, "length", { value: handler.length });
}
