/** Fission's built-in topics, their subscriptions, and the part of its store's API that tells of them. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Stored } from "../../../cluster/api/objects";
import { BODY_LIMIT_BYTES, TOPIC_PATH, type TopicEvent } from "../../../fission/events/background";
import { BUILT_IN_TOPICS } from "../../../fission/events/queues";
import type { Context } from "../../context";
import { NOT_FOUND, sendJson, sendText } from "../../servers";
import { type CallFunction, isSuccess } from "../events/caller";
import type { Saved } from "./saved";
import { type Exchange, startSignedServer } from "./signed-server";

const POLL_MS = 200;
const RETRY_MS = 500;
const TRIM_MS = 60_000;
const RETAINED_LIMIT = 10_000;

type Trigger = Stored<"MessageQueueTrigger">;

interface Stream {
  head: number;
  events: TopicEvent[];
}

interface StoreRequest {
  readonly stream: string;
  readonly scope?: { readonly Namespace: string; readonly Owner: string };
  readonly value: string;
}

const cursorKeyOf = ({ metadata }: Trigger): string => `${metadata.namespace}/messagequeuetrigger/${metadata.name}`;
const streamNameOf = (namespace: string, topic: string): string => `topic/${namespace}/${topic}`;

export class Topics {
  /** By a trigger's name. One is never removed. */
  private readonly cursors: Map<string, number>;
  private readonly running = new Set<string>();

  constructor(
    private readonly context: Context,
    private readonly saved: Saved,
    private readonly call: CallFunction,
  ) {
    this.cursors = saved.table("cursors");
  }

  /** Returns the port of the store's API. */
  start(): Promise<number> {
    const { store, onStop } = this.context;
    store.reconcile("MessageQueueTrigger", ({ metadata, spec }) => {
      if (spec.messageQueueType !== BUILT_IN_TOPICS || this.running.has(metadata.uid)) return;
      this.running.add(metadata.uid);
      this.subscribe(metadata).catch((error: unknown) => store.report(`Subscription ${metadata.name}`, error));
    })();
    const timer = setInterval(() => this.trim(), TRIM_MS).unref();
    onStop(() => clearInterval(timer));
    return startSignedServer(this.context, "statestore", (exchange) => this.serveStore(exchange));
  }

  /** False if the topic is full. */
  publish(namespace: string, topic: string, payload: Buffer, type?: string): boolean {
    const stream = this.streamOf(streamNameOf(namespace, topic));
    if (stream.events.length >= RETAINED_LIMIT) return false;
    stream.events.push({ seq: ++stream.head, type, payload: payload.toString("base64"), at: new Date().toISOString() });
    this.saved.changed();
    return true;
  }

  /** The router's part. */
  serve({ request, response, url, body }: Exchange): void {
    const [namespace, topic, limit] = ["namespace", "topic", "limit"].map((key) => url.searchParams.get(key) ?? "") as [
      string,
      string,
      string,
    ];
    if (url.pathname === `${TOPIC_PATH}/peek`) {
      const { head, events } = this.streamOf(streamNameOf(namespace, topic));
      return sendJson(response, 200, { head, events: events.slice(-Math.min(Number(limit || 10), 100)) });
    }
    if (body.length > BODY_LIMIT_BYTES) return sendText(response, 413, "payload too large");
    if (!this.publish(namespace, topic, body, request.headers["content-type"]))
      return sendText(response, 429, "topic backlog cap reached");
    sendJson(response, 200, { published: true });
  }

  private streamOf(name: string): Stream {
    const streams = this.saved.table<Stream>("topics");
    if (!streams.has(name)) streams.set(name, { head: 0, events: [] });
    return streams.get(name)!;
  }

  private serveStore({ response, url, body }: Exchange): void {
    const { stream, scope, value } = JSON.parse(body.toString()) as StoreRequest;
    const key = `${scope?.Namespace}/${scope?.Owner}`;
    const cursor = this.cursors.get(key);
    if (url.pathname === "/v1/eventlog/head") return sendJson(response, 200, { head: this.streamOf(stream).head });
    if (url.pathname === "/v1/kv/get" && cursor !== undefined)
      return sendJson(response, 200, { value: btoa(String(cursor)) });
    if (url.pathname !== "/v1/kv/set") return sendText(response, 404, NOT_FOUND);
    if (cursor !== undefined) return sendJson(response, 409, { code: "version_conflict" });
    this.commit(key, Number(atob(value)));
    sendJson(response, 200, {});
  }

  private commit(key: string, cursor: number): void {
    this.cursors.set(key, cursor);
    this.saved.changed();
  }

  private async subscribe(metadata: Trigger["metadata"]): Promise<void> {
    const { store, stopping: signal } = this.context;
    for (;;) {
      const trigger = store.get("MessageQueueTrigger", metadata);
      if (trigger?.metadata.uid !== metadata.uid) return;
      const [key, { head, events }] = [
        cursorKeyOf(trigger),
        this.streamOf(streamNameOf(metadata.namespace, trigger.spec.topic)),
      ];
      if (!this.cursors.has(key)) this.commit(key, head);
      const event = events.find(({ seq }) => seq > this.cursors.get(key)!);
      if (event && (await this.deliver(trigger, event))) this.commit(key, event.seq);
      else await sleep(POLL_MS, undefined, { signal });
    }
  }

  /** False if the event is neither delivered nor put away. */
  private async deliver({ metadata: { namespace }, spec }: Trigger, event: TopicEvent): Promise<boolean> {
    const { stopping: signal } = this.context;
    const body = Buffer.from(event.payload, "base64");
    const headers = { "content-type": event.type ?? spec.contentType ?? "", "x-fission-mqtrigger-topic": spec.topic };
    for (let retries = 0; retries <= (spec.maxRetries ?? 0); retries++) {
      if (retries > 0) await sleep(RETRY_MS, undefined, { signal });
      const answer = await this.call({ namespace, name: spec.functionref.name }, { headers, body, signal }).catch(
        () => undefined,
      );
      signal.throwIfAborted();
      if (!isSuccess(answer)) continue;
      if (spec.respTopic) this.publish(namespace, spec.respTopic, answer.body, answer.type);
      return true;
    }
    return !spec.errorTopic || this.publish(namespace, spec.errorTopic, body, event.type);
  }

  /** What all present subscribers have had goes, whoever may come for it later. */
  private trim(): void {
    const least = new Map<string, number>();
    for (const trigger of this.context.store.list("MessageQueueTrigger")) {
      const name = streamNameOf(trigger.metadata.namespace, trigger.spec.topic);
      least.set(name, Math.min(least.get(name) ?? Infinity, this.cursors.get(cursorKeyOf(trigger)) ?? 0));
    }
    for (const [name, cursor] of least)
      this.streamOf(name).events = this.streamOf(name).events.filter(({ seq }) => seq > cursor);
  }
}
