import { setTimeout as sleep } from "node:timers/promises";
import type { ObjectRef } from "../../../cluster/api/objects";
import type { Context } from "../../context";
import type { CallFunction } from "./caller";

const ATTEMPTS = 10;
const FIRST_DELAY_MS = 500;
const QUEUE_LIMIT = 32;

export interface Event {
  readonly method: string;
  readonly subpath: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

/** Sends one trigger's events to its function through the router's internal route, one at a time. */
export class Publisher {
  private queue = Promise.resolve();
  private queued = 0;

  constructor(
    private readonly context: Context,
    private readonly call: CallFunction,
    private readonly fn: Required<ObjectRef>,
    private readonly cancelled: AbortSignal,
  ) {}

  publish(event: Event): void {
    if (this.queued >= QUEUE_LIMIT)
      return this.context.log(`Dropped an event for ${this.fn.name}, which is not keeping up.`);
    this.queued++;
    const done = (): void => void this.queued--;
    this.queue = this.queue.then(() => this.deliver(event)).then(done, done);
  }

  /** Tries again after a broken connection and, from 1.25, after a 404. Any other answer is final. */
  private async deliver(event: Event): Promise<void> {
    for (let attempt = 0; attempt < ATTEMPTS && !this.cancelled.aborted; attempt++) {
      const status = (await this.call(this.fn, event).catch(() => undefined))?.status;
      if (status !== undefined && (status !== 404 || !this.context.release.has("retriedEvents"))) return;
      await sleep(FIRST_DELAY_MS * 2 ** attempt, undefined, { signal: this.cancelled });
    }
  }
}
