/** Repeats a request that met a busy server or a broken connection. */
import { setTimeout as sleep } from "node:timers/promises";
import pRetry, { type RetryContext } from "p-retry";
import { ClusterError, type Reason } from "./errors";

/** Spread out, because Terraform runs several steps at once. */
const BACKOFF = { minTimeout: 130, maxTimeout: 5_000, randomize: true };
const TOTAL_REQUESTED_MS = 60_000;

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
  let requestedMs = 0;
  const shouldRetry = async ({ error, retriesConsumed }: RetryContext): Promise<boolean> => {
    if (!(error instanceof TransientError)) return false;
    const { isThrottled, retryAfter } = error.setback;
    const delayMs = Math.max(requestedDelayMs(retryAfter), 0);
    requestedMs += delayMs;
    if (requestedMs > TOTAL_REQUESTED_MS || !(isThrottled || (isIdempotent && retriesConsumed < RETRIES.failed))) return false;
    return sleep(delayMs, true, { signal }).catch(() => false);
  };
  // After an abort p-retry drops a success too, and nobody would close what that has opened.
  let success: { value: T } | undefined;
  const once = async (): Promise<T> => (success = { value: await attempt() }).value;
  try {
    return await pRetry(once, { ...BACKOFF, retries: RETRIES.throttled, shouldRetry, signal });
  } catch (error) {
    if (success) return success.value;
    throw error;
  }
}

/** The header holds seconds or a date. */
function requestedDelayMs(retryAfter = ""): number {
  return /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now() || 0;
}
