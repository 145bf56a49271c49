/** Fission's state service, as a store. */
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { STATE_VARIABLES } from "../../fission/state";
import type { Store } from "./state";

/** The service learns of a new function a moment after its pod may have, and until then answers 403. */
const TRIES = 20;
const PAUSE_MS = 250;

export const hasState = (): boolean => existsSync(process.env[STATE_VARIABLES.tokenPath] ?? "");

function credentials(): Record<string, string> {
  if (!hasState()) throw new Error("This function has no state. Set state: true on it.");
  const { namespace, keyspace, token } = JSON.parse(
    readFileSync(process.env[STATE_VARIABLES.tokenPath]!, "utf8"),
  ) as Record<string, string>;
  return {
    authorization: `Bearer ${token}`,
    "x-fission-state-namespace": namespace!,
    "x-fission-state-keyspace": keyspace!,
  };
}

/** A write whose answer is lost may have happened, so only a refusal is tried again. */
async function request(
  method: string,
  path: string,
  more: Record<string, string> = {},
  body?: string,
): Promise<[Response, string]> {
  const headers = { ...credentials(), ...more };
  for (let tries = 1; ; tries++) {
    const response = await fetch(`${process.env[STATE_VARIABLES.url]}/v1/state${path}`, { method, headers, body });
    const text = await response.text();
    if (response.ok || response.status === 412 || text.includes('"not_found"')) return [response, text];
    if (response.status !== 403 || tries === TRIES)
      throw new Error(`Fission's state service answered ${response.status}: ${text.trim()}`);
    await sleep(PAUSE_MS);
  }
}

const pathOf = (key: string): string => `/${encodeURIComponent(key)}`;

export const stateService: Store = {
  async read(key) {
    const [{ ok, headers }, json] = await request("GET", pathOf(key));
    return ok ? { json, version: Number(headers.get("x-fission-state-version")) } : undefined;
  },
  async write(key, json, { version, ttlSeconds }) {
    const headers = {
      ...(version !== undefined && { "if-match": String(version) }),
      ...(ttlSeconds !== undefined && { "x-fission-state-ttl": `${ttlSeconds}s` }),
    };
    return (await request("PUT", pathOf(key), headers, json))[0].ok;
  },
  remove: async (key) => void (await request("DELETE", pathOf(key))),
  async list(prefix) {
    const all: string[] = [];
    let cursor = "";
    do {
      const [, text] = await request("GET", `?${new URLSearchParams({ prefix, cursor, limit: "1000" }).toString()}`);
      const page = JSON.parse(text) as { keys: string[] | null; cursor?: string };
      all.push(...(page.keys ?? []));
      cursor = page.cursor ?? "";
    } while (cursor);
    return all;
  },
};
