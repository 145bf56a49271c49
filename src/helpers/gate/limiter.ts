/** `rateLimit`: no caller gets more than so many calls through in any 60 s. */
import { createHash } from "node:crypto";
import ipaddr from "ipaddr.js";
import { LRUCache } from "lru-cache";
import { Refusal } from "./refusal";

const WINDOW_MS = 60_000;
/** Calls this close together count from the last of them, so that a caller has at most 61 entries. */
const GRAIN_MS = 1000;
/** Beyond this many, the one that has been silent longest is forgotten. */
export const CALLERS = 10_000;

interface Burst {
  readonly first: number;
  last: number;
  calls: number;
}

/** Each proxy adds the address that called it, and the router is the last. What lies before those is the caller's say. */
export function addressOf(forwardedFor: string, trustedProxies: number): string {
  const addresses = forwardedFor.split(",").map((each) => each.trim());
  const given = addresses.at(-1 - trustedProxies) ?? addresses[0]!;
  const bare = given.replace(/^\[(.*)\](:\d+)?$|^([\d.]+):\d+$/, "$1$3");
  if (!ipaddr.isValid(bare)) return given;
  const address = ipaddr.process(bare);
  // One subscriber has a whole /64.
  return address.toByteArray().slice(0, 8).join(".");
}

export class Limiter {
  private readonly bursts = new LRUCache<string, Burst[]>({ max: CALLERS });

  constructor(private readonly perMinute: number) {}

  get callers(): number {
    return this.bursts.size;
  }

  /** Counts the call, or refuses it. */
  admit(caller: string, now: number = performance.now()): void {
    // A hash has a bounded size, and keeps no header alive.
    const key = createHash("sha256").update(caller).digest("base64");
    const bursts = (this.bursts.get(key) ?? []).filter(({ last }) => now - last < WINDOW_MS);
    if (bursts.reduce((sum, { calls }) => sum + calls, 0) >= this.perMinute) {
      const seconds = Math.ceil((bursts[0]!.last + WINDOW_MS - now) / 1000);
      throw new Refusal(429, `This route takes ${this.perMinute} calls a minute.`, { "retry-after": String(seconds) });
    }
    const latest = bursts.at(-1);
    const joins = latest && now - latest.first < GRAIN_MS;
    if (joins) Object.assign(latest, { last: now, calls: latest.calls + 1 });
    this.bursts.set(key, bursts.concat(joins ? [] : { first: now, last: now, calls: 1 }));
  }
}
