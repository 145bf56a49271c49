import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { sha256Hex } from "../../../base/bytes";
import { send } from "../../../cluster/api/http";
import type { ObjectRef } from "../../../cluster/api/objects";
import { internalPath } from "../../../fission/components/services";
import { signedHeaders } from "../../../fission/components/signing";
import type { Context } from "../../context";
import { mastersOf } from "../signatures";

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
    private readonly routerUrl: string,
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
      const status = await this.send(event).catch(() => undefined);
      if (status !== undefined && (status !== 404 || !this.context.release.has("retriedEvents"))) return;
      await sleep(FIRST_DELAY_MS * 2 ** attempt, undefined, { signal: this.cancelled });
    }
  }

  private async send({ method, subpath, headers, body }: Event): Promise<number | undefined> {
    const uri = internalPath(this.fn.namespace, this.fn.name) + subpath;
    const [master] = mastersOf(this.context);
    const signed = master && signedHeaders(master, "router-internal", { method, uri, bodyHash: sha256Hex(body) });
    const response = await send(this.routerUrl, {
      method,
      path: uri,
      headers: { ...headers, ...signed },
      body,
      agent: false,
      // The router ends the call at the Function's own time limit.
      timeout: 0,
    });
    await finished(response.resume());
    return response.statusCode;
  }
}
