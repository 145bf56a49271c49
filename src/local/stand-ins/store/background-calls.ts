/** The router's queue of background calls, and its dead letters. */
import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { readUpTo } from "../../../cluster/api/http";
import type { Stored } from "../../../cluster/api/objects";
import { DEFAULTS } from "../../../fission/defaults";
import { secondsIn } from "../../../fission/durations";
import {
  BODY_LIMIT_BYTES,
  CHAIN_LIMIT,
  DEAD_LETTERS_PATH,
  type DeadLetter,
  type Envelope,
} from "../../../fission/events/background";
import type { Spec } from "../../../fission/kinds";
import type { Context } from "../../context";
import { NOT_FOUND, sendJson, sendText, urlOf } from "../../servers";
import { type Answer, type CallFunction, isSuccess } from "../events/caller";
import type { Saved } from "./saved";
import type { Exchange } from "./signed-server";
import type { Topics } from "./topics";

const PAYLOAD_LIMIT_BYTES = 65_536;
const KEPT_HEADER = /^(content-type$|accept$|x-(?!fission-))/;

/** By the condition that a destination is told, the reason of the dead letter. */
const REASONS = { Http4xx: "http_4xx", RetriesExhausted: "retries exhausted", EventAgeExceeded: "expired" };

interface Message {
  readonly id: string;
  readonly envelope: Envelope;
  /** As it was when the call was stored. */
  readonly invocation: NonNullable<Spec<"Function">["invocation"]>;
  readonly depth: number;
  readonly enqueuedAt: string;
  readonly dedupKey?: string;
  attempts: number;
  death?: { readonly reason: string; readonly diedAt: string };
}

/** Seconds until the next attempt, with full jitter. */
export function backoffOf(retry: Message["invocation"]["retry"], attempt: number, cap: number): number {
  const longest = Math.min(
    (secondsIn(retry?.backoffBase) ?? 1) * 2 ** (attempt - 1),
    secondsIn(retry?.backoffCap) ?? cap,
  );
  return retry?.jitter === false ? longest : Math.random() * longest;
}

export class BackgroundCalls {
  private readonly messages: Map<string, Message>;

  constructor(
    private readonly context: Context,
    private readonly saved: Saved,
    private readonly call: CallFunction,
    private readonly topics: Topics,
  ) {
    this.messages = saved.table("calls");
  }

  resume(): void {
    for (const message of this.messages.values()) if (!message.death) this.dispatch(message);
  }

  async accept(
    fn: Stored<"Function">,
    request: IncomingMessage,
    response: ServerResponse,
    given?: Buffer,
  ): Promise<void> {
    const bytes = given ?? (await readUpTo(request, BODY_LIMIT_BYTES + 1)).bytes;
    if (bytes.length > BODY_LIMIT_BYTES) return sendText(response, 413, "request body exceeds the async limit\n");
    const dedupKey = request.headers["x-fission-dedup-key"] as string | undefined;
    const twin = [...this.messages.values()].find((each) => dedupKey && each.dedupKey === dedupKey && !each.death);
    const headers = Object.fromEntries(
      Object.entries(request.headers).filter(([name]) => KEPT_HEADER.test(name)),
    ) as Record<string, string>;
    const call = {
      method: request.method!,
      query: urlOf(request).search.slice(1),
      headers,
      body: bytes.toString("base64"),
    };
    sendJson(response, 202, { invocationId: twin?.id ?? this.enqueue(fn, call, 0, dedupKey) });
  }

  serveDeadLetters({ response, url, body }: Exchange): void {
    const dead = [...this.messages.values()].filter(({ death }) => death);
    const query = (name: string): string | null => url.searchParams.get(name);
    const letterOf = ({ id, envelope, attempts, enqueuedAt, death }: Message): DeadLetter => ({
      ...{ id, namespace: envelope.namespace, function: envelope.function, attempts, enqueuedAt, ...death! },
    });
    const action = url.pathname.slice(DEAD_LETTERS_PATH.length);
    if (action === "/list") {
      const [start, limit] = [Number(query("token")), Math.min(Number(query("limit") ?? 100), 1000)];
      const messages = dead
        .slice(start, start + limit)
        .map(letterOf)
        .filter(({ namespace }) => (query("namespace") ?? namespace) === namespace);
      return sendJson(response, 200, {
        messages,
        nextToken: start + limit < dead.length ? String(start + limit) : undefined,
      });
    }
    if (action === "/redrive") {
      const { ids } = JSON.parse(body.toString()) as { ids: string[] };
      const found = dead.filter(({ id }) => ids.includes(id));
      for (const message of found) this.dispatch(Object.assign(message, { attempts: 0, death: undefined }));
      return sendJson(response, 200, { count: found.length });
    }
    const message = action === "/show" && dead.find(({ id }) => id === query("id"));
    if (message) sendJson(response, 200, { ...letterOf(message), envelope: message.envelope });
    else sendText(response, 404, NOT_FOUND);
  }

  private enqueue(
    { metadata, spec }: Stored<"Function">,
    call: Omit<Envelope, "namespace" | "function">,
    depth: number,
    dedupKey?: string,
  ): string {
    const envelope = { namespace: metadata.namespace, function: metadata.name, ...call };
    const id = `asyncinv/${randomUUID()}`;
    const message = {
      id,
      envelope,
      invocation: spec.invocation ?? {},
      depth,
      enqueuedAt: new Date().toISOString(),
      dedupKey,
      attempts: 0,
    };
    this.messages.set(id, message);
    this.dispatch(message);
    return id;
  }

  private dispatch(message: Message): void {
    this.saved.changed();
    this.deliver(message).catch((error: unknown) => this.context.store.report(`Call ${message.id}`, error));
  }

  private async deliver(message: Message): Promise<void> {
    const { stopping: signal } = this.context;
    const { id, envelope, invocation, depth, enqueuedAt } = message;
    const { namespace, function: name, method, query, body = "" } = envelope;
    const deadline =
      Date.parse(enqueuedAt) + 1000 * (secondsIn(invocation.maxAge) ?? DEFAULTS.background.maxAgeSeconds);
    while (Date.now() <= deadline) {
      const attempt = ++message.attempts;
      const headers = {
        ...envelope.headers,
        "x-fission-invocation-id": id,
        "x-fission-invocation-attempt": attempt,
        "x-fission-invocation-depth": depth,
      };
      const outgoing = { method, subpath: query && `?${query}`, headers, body: Buffer.from(body, "base64"), signal };
      const answer = await this.call({ namespace, name }, outgoing).catch(() => undefined);
      signal.throwIfAborted();
      const status = answer?.status ?? 500;
      if (isSuccess(answer)) return this.settle(message, "Success", answer);
      if (status >= 400 && status < 500 && status !== 408 && status !== 429)
        return this.settle(message, "Http4xx", answer);
      if (attempt >= (invocation.retry?.maxAttempts ?? DEFAULTS.background.attempts))
        return this.settle(message, "RetriesExhausted", answer);
      await sleep(1000 * backoffOf(invocation.retry, attempt, 300), undefined, { signal });
    }
    this.settle(message, "EventAgeExceeded");
  }

  private settle(message: Message, condition: "Success" | keyof typeof REASONS, answer?: Answer): void {
    const { id, envelope, invocation, attempts, depth } = message;
    const { namespace } = envelope;
    if (condition === "Success") this.messages.delete(id);
    else message.death = { reason: REASONS[condition], diedAt: new Date().toISOString() };
    this.saved.changed();
    const isLarge = Buffer.byteLength(envelope.body ?? "", "base64") > PAYLOAD_LIMIT_BYTES;
    const result = {
      version: "1.0",
      requestContext: {
        invocationId: id,
        functionRef: `${namespace}/${envelope.function}`,
        condition,
        attempts,
        depth,
      },
      ...(isLarge ? { requestPayloadOmitted: true } : { requestPayload: envelope.body || undefined }),
      responseContext: {
        statusCode: answer?.status ?? 0,
        truncated: (answer?.body.length ?? 0) > PAYLOAD_LIMIT_BYTES || undefined,
      },
      responsePayload: answer?.body.subarray(0, PAYLOAD_LIMIT_BYTES).toString("base64") || undefined,
    };
    const body = Buffer.from(JSON.stringify(result));
    const destination = condition === "Success" ? invocation.onSuccess : invocation.onFailure;
    if (destination?.topic) this.topics.publish(namespace, destination.topic.topic, body, "application/json");
    const next =
      destination?.function && this.context.store.get("Function", { namespace, name: destination.function.name });
    if (next && depth < CHAIN_LIMIT)
      this.enqueue(
        next,
        { method: "POST", headers: { "content-type": "application/json" }, body: body.toString("base64") },
        depth + 1,
      );
  }
}
