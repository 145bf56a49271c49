/** Repeats a request that met a busy server or a broken connection. */
import { setTimeout as sleep } from "node:timers/promises";
import { ClusterError, type Reason } from "./errors";

const FIRST_DELAY_MS = 200;
const LONGEST_DELAY_MS = 5_000;
const TOTAL_DELAY_MS = 60_000;

/** A server that throttles is alive, so it gets more patience than one that fails. */
const RETRIES = { throttled: 10, failed: 4 };

export interface Setback {
  /** The server turned the request away without carrying it out. */
  readonly isThrottled?: boolean;
  /** The response's Retry-After. */
  readonly retryAfter?: string;
}

/** A failure that may not happen again. */
export class TransientError extends ClusterError {
  constructor(
    reason: Reason,
    message: string,
    readonly setback: Setback = {},
  ) {
    super(reason, message);
  }
}

export interface RetryOptions {
  /** Carrying it out twice does no harm. */
  readonly isIdempotent: boolean;
  readonly signal?: AbortSignal;
}

export async function withRetries<T>(attempt: () => Promise<T>, { isIdempotent, signal }: RetryOptions): Promise<T> {
  let waitedMs = 0;
  for (let retries = 0; ; retries++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof TransientError)) throw error;
      const { isThrottled, retryAfter } = error.setback;
      if (!isThrottled && !isIdempotent) throw error;
      // Spread out, because Terraform runs several steps at once.
      const backoffMs = Math.min(FIRST_DELAY_MS * 2 ** retries, LONGEST_DELAY_MS) * (0.75 + Math.random() / 2);
      const delayMs = Math.max(backoffMs, requestedDelayMs(retryAfter));
      waitedMs += delayMs;
      if (retries >= RETRIES[isThrottled ? "throttled" : "failed"] || waitedMs > TOTAL_DELAY_MS) throw error;
      await sleep(delayMs, undefined, { signal }).catch(() => Promise.reject(error));
    }
  }
}

/** The header holds seconds or a date. */
function requestedDelayMs(retryAfter = ""): number {
  return /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now() || 0;
}
