/** Calls that the router stores, answers with 202, and makes later. */

export const MODE_HEADER = "x-fission-invoke-mode";
export const BODY_LIMIT_BYTES = 262_144;
/** Fission drops the result that would start one more call in a row. */
export const CHAIN_LIMIT = 3;

export const DEAD_LETTERS_PATH = "/v1/async/dlq";
export const TOPIC_PATH = "/v1/eventing/topic";
export const OLDEST_CALL_METRIC = "fission_async_oldest_age_seconds";

/** A stored call. */
export interface Envelope {
  readonly namespace: string;
  readonly function: string;
  readonly method: string;
  readonly query?: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** Base64. */
  readonly body?: string;
}

/** A call that has failed for good. */
export interface DeadLetter {
  readonly id: string;
  readonly namespace?: string;
  readonly function?: string;
  readonly reason?: string;
  readonly attempts: number;
  readonly enqueuedAt: string;
  readonly diedAt: string;
  /** Only when one is asked for by its id. */
  readonly envelope?: Envelope;
}

export interface TopicEvent {
  readonly seq: number;
  /** Its Content-Type. */
  readonly type?: string;
  /** Base64. */
  readonly payload: string;
  readonly at: string;
}
