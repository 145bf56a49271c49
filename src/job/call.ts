/** Calls the function once. Only failures that come before the function runs are tried again. */
import { setTimeout as sleep } from "node:timers/promises";
import { sha256Hex } from "../base/bytes";
import { signedHeaders } from "../fission/components/signing";
import { NotSentError, type Reply, send } from "./request";
import { type DriverEnvironment, RESULT_LIMIT_BYTES, STARTUP_SECONDS } from "./settings";

const ROUTER_NOT_FOUND = "404 page not found\n";
const ROUTER_FAILURE = /^error sending request to function|"reason":"function_(error|timeout)"/;
const QUOTED_CHARACTERS = 2000;

/** What Fission's own answers mean. A function's answer with the same status explains itself. */
function hintFor({ status, body }: Reply, isLate: boolean): string {
  if (status === 401 && body === "") return " The router refused the call: see driverNamespace and routerLoginSecret.";
  // The router reports a time-out as it does a broken connection.
  if (isLate && ROUTER_FAILURE.test(body)) return " The function passed timeoutSeconds, and may still be running.";
  if (status !== 500 || !body.includes('"specialization_failed"')) return "";
  const what = isLate ? "had not loaded when timeoutSeconds ended. Raise that, or" : "did not load:";
  return ` The code ${what} look for a syntax error, a missing import or a missing Secret.`;
}

function describe(reply: Reply, isLate: boolean): string {
  const quoted = [...reply.body].slice(0, QUOTED_CHARACTERS).join("");
  return `Status ${reply.status}.${hintFor(reply, isLate)} The response:\n${quoted || "(empty)"}`;
}

async function logIn(environment: DriverEnvironment): Promise<Record<string, string>> {
  const { ROUTER_URL, ROUTER_USERNAME: username, ROUTER_PASSWORD: password } = environment;
  if (username === undefined) return {};
  const request = { method: "POST", headers: { "content-type": "application/json" }, timeoutSeconds: 30 };
  const reply = await send(new URL("/auth/login", ROUTER_URL), {
    ...request,
    body: JSON.stringify({ username, password }),
  });
  if (reply.status >= 300)
    throw new Error(`The router refused the login with status ${reply.status}. Check routerLoginSecret.`);
  return { authorization: `Bearer ${(JSON.parse(reply.body) as { accesstoken: string }).accesstoken}` };
}

async function exchange(environment: DriverEnvironment, method: string, uri: string, body: string): Promise<Reply> {
  const { SIGNING_MASTER: master, CONTENT_TYPE } = environment;
  const headers = {
    ...(await logIn(environment)),
    ...(master && signedHeaders(master, "router-internal", { method, uri, bodyHash: sha256Hex(body) })),
    ...(CONTENT_TYPE && { "content-type": CONTENT_TYPE }),
  };
  const limits = { timeoutSeconds: Number(environment.CALL_SECONDS), maxBytes: RESULT_LIMIT_BYTES };
  return send(new URL(uri, environment.ROUTER_URL), { method, headers, body, ...limits });
}

/** Repeats `attempt` while the router is out of reach, or, with `awaitRoute`, does not know the function yet. */
async function whenRouted(
  environment: DriverEnvironment,
  awaitRoute: boolean,
  attempt: () => Promise<Reply>,
): Promise<Reply> {
  const seconds = Number(environment.STARTUP_SECONDS ?? STARTUP_SECONDS);
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    let problem: string;
    try {
      const reply = await attempt();
      if (!awaitRoute || reply.status !== 404 || reply.body !== ROUTER_NOT_FOUND) return reply;
      problem = "does not know the function (404). Check that Fission serves its namespace";
    } catch (error) {
      if (!(error instanceof NotSentError)) throw error;
      problem = `is out of reach (${error.message}). Check fissionVersion, fissionNamespace and networkPolicy`;
    }
    if (Date.now() > deadline) {
      throw new Error(
        `The function was not called: after ${seconds} s the router at ${environment.ROUTER_URL} ${problem}.`,
      );
    }
    await sleep(250);
  }
}

/** The function's response. Throws with the text that the deploy will print. */
export async function callFunction(environment: DriverEnvironment): Promise<string> {
  const { FUNCTION_PATH, PROBE_PATH, PAYLOAD } = environment;
  // A Go function's own 404 reads just like the router's, so there the route is awaited without calling it.
  if (PROBE_PATH)
    await whenRouted(environment, true, () => exchange(environment, "GET", FUNCTION_PATH + PROBE_PATH, ""));
  const deadline = Date.now() + 1000 * Number(environment.TIMEOUT_SECONDS);
  const reply = await whenRouted(environment, !PROBE_PATH, () => exchange(environment, "POST", FUNCTION_PATH, PAYLOAD));
  if (reply.status < 200 || reply.status > 299) throw new Error(describe(reply, Date.now() >= deadline));
  if (reply.isCut) {
    throw new Error(
      `The function ran, but its response is over ${RESULT_LIMIT_BYTES / 1024} KiB. Store it elsewhere and return its address.`,
    );
  }
  return reply.body;
}
