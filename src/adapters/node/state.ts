/** A handler's `state`, over any store. src/adapters/python/state.py does the same. */
import { setTimeout as sleep } from "node:timers/promises";
import type { State, WriteOptions } from "../../contracts/state";

export interface Entry {
  readonly json: string;
  readonly version: number;
}

export interface Store {
  read(key: string): Promise<Entry | undefined>;
  /** False if the key is not at `version`, which is 0 for one that must not exist. */
  write(key: string, json: string, options: WriteOptions & { readonly version?: number }): Promise<boolean>;
  remove(key: string): Promise<void>;
  list(prefix: string): Promise<string[]>;
}

const UPDATE_SECONDS = 30;
const LONGEST_PAUSE_MS = 250;

/** The key is a segment of a URL's path. */
function checked(key: string): string {
  if (typeof key === "string" && !["", ".", "..", "/"].includes(key)) return key;
  throw new TypeError(
    `${JSON.stringify(key)} cannot be a key of state. Use a string other than "", ".", ".." and "/".`,
  );
}

function jsonOf(key: string, value: unknown): string {
  const json = JSON.stringify(value) as string | undefined;
  if (json === undefined) throw new TypeError(`The value for "${key}" is no JSON. To remove a key, use delete.`);
  return json;
}

const valueOf = <Value>(entry: Entry | undefined): Value | undefined => entry && (JSON.parse(entry.json) as Value);

export function stateOver(store: Store): State {
  return {
    get: async (key) => valueOf(await store.read(checked(key))),
    set: async (key, value, options = {}) =>
      void (await store.write(checked(key), jsonOf(key, value), { ttlSeconds: options.ttlSeconds })),
    delete: async (key) => store.remove(checked(key)),
    keys: (prefix = "") => store.list(prefix),
    async update(key, change, options) {
      const deadline = Date.now() + 1000 * UPDATE_SECONDS;
      for (let pause = 5; Date.now() < deadline; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
        const entry = await store.read(checked(key));
        const value = await change(valueOf(entry));
        if (await store.write(key, jsonOf(key, value), { ...options, version: entry?.version ?? 0 })) return value;
        await sleep(Math.random() * pause);
      }
      throw new Error(`Other calls kept changing "${key}" for ${UPDATE_SECONDS} s, so this one has not.`);
    },
  };
}
