import { type Entry, stateOver } from "../adapters/node/state";
import type { State } from "../contracts/state";
import { STATE_LIMITS } from "../fission/state";

/** A function's `state` in memory, with Fission's limits. Keys expire by `Date.now()`, so fake timers work. */
export function fakeState(initial: Readonly<Record<string, unknown>> = {}): State {
  const entries = new Map<string, Entry & { readonly expiresAt?: number }>(
    Object.entries(initial).map(([key, value]) => [key, { json: JSON.stringify(value), version: 1 }]),
  );
  const live = (): typeof entries => {
    for (const [key, { expiresAt = Infinity }] of entries) if (expiresAt <= Date.now()) entries.delete(key);
    return entries;
  };
  return stateOver({
    read: (key) => Promise.resolve(live().get(key)),
    write(key, json, { version, ttlSeconds }) {
      const present = live().get(key)?.version ?? 0;
      if (Buffer.byteLength(json) > STATE_LIMITS.valueBytes)
        throw new Error(`The value for "${key}" is over ${STATE_LIMITS.valueBytes} bytes.`);
      if (present === 0 && entries.size >= STATE_LIMITS.keys)
        throw new Error(`A keyspace holds at most ${STATE_LIMITS.keys} keys.`);
      if (version !== undefined && version !== present) return Promise.resolve(false);
      entries.set(key, {
        json,
        version: present + 1,
        expiresAt: ttlSeconds ? Date.now() + 1000 * ttlSeconds : undefined,
      });
      return Promise.resolve(true);
    },
    remove: (key) => Promise.resolve(void entries.delete(key)),
    list: (prefix) => Promise.resolve([...live().keys()].filter((key) => key.startsWith(prefix)).sort()),
  });
}
