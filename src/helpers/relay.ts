/**
 * Stands between Fission's RabbitMQ connector and a function. That connector acknowledges only a success, so a message
 * that keeps failing would come back for ever. This answers 200 once the message is dealt with, either way.
 */
import { readFile } from "node:fs/promises";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "amqplib";
import { sha256Hex } from "../base/bytes";
import { RELAY_SECONDS, type RelaySettings } from "../contracts/helpers";
import { maskPrivateUrls } from "../fission/events/private-urls";
import { applicationOf } from "./application";
import { Deliveries } from "./deliveries";

const LONGEST_PAUSE_SECONDS = 10;

interface Answer {
  readonly status: number;
  readonly body: Buffer;
  readonly type?: string;
}

/** Not by `fetch`, which gives up on a function that takes five minutes. */
async function post(url: string, headers: Record<string, string>, body: Buffer, signal: AbortSignal): Promise<Answer> {
  try {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) =>
      http.request(url, { method: "POST", headers, signal }, resolve).on("error", reject).end(body),
    );
    return { status: response.statusCode!, body: await buffer(response), type: response.headers["content-type"] };
  } catch (error) {
    if (!signal.aborted) throw error;
    return { status: 504, body: Buffer.from(`The tries took more than ${RELAY_SECONDS.trying} s.`) };
  }
}

/** Ends once the broker has stored it. RabbitMQ would drop a message for a queue that does not exist. */
async function publish(settings: RelaySettings, queue: string, body: Buffer, contentType?: string): Promise<void> {
  const url = settings.BROKER_URL ?? (await readFile(settings.BROKER_URL_FILE!, "utf8"));
  const connection = (await connect(url.trim())).on("error", () => {});
  try {
    const open = async (): ReturnType<typeof connection.createConfirmChannel> =>
      (await connection.createConfirmChannel()).on("error", () => {});
    // Declaring one that exists fails unless its settings match, and a failed look closes the channel.
    const exists = await (await open()).checkQueue(queue).catch(() => false);
    const channel = await open();
    if (!exists) await channel.assertQueue(queue);
    channel.sendToQueue(queue, body, { contentType, persistent: true });
    await channel.waitForConfirms();
  } finally {
    await connection.close();
  }
}

/** Ends once the message may be acknowledged. */
async function relay(request: http.IncomingMessage, message: Buffer): Promise<void> {
  const settings = process.env as unknown as RelaySettings;
  const passed = Object.entries(request.headers).filter(([name]) => /^(keda-|content-type$)/.test(name));
  const headers = {
    ...(Object.fromEntries(passed) as Record<string, string>),
    "keda-error-topic": settings.ERROR_TOPIC,
    "keda-response-topic": settings.RESPONSE_TOPIC ?? "",
  };
  const timeUp = AbortSignal.timeout(1000 * RELAY_SECONDS.trying);
  for (let retries = 0; ; retries++) {
    // With no answer at all, the connector keeps the message.
    const { status, body, type } = await post(settings.FUNCTION_URL, headers, message, timeUp);
    if (status < 300) {
      if (settings.RESPONSE_TOPIC) await publish(settings, settings.RESPONSE_TOPIC, body, type);
      return;
    }
    if (retries >= Number(settings.MAX_RETRIES) || timeUp.aborted) {
      // The form in which every connector reports a failure.
      const report = {
        FunctionHTTPRequest: { Message: message.toString(), MessageBase64: message.toString("base64") },
        FunctionHTTPResponse: { StatusCode: status, ResponseBody: maskPrivateUrls(body.toString()) },
      };
      await publish(settings, settings.ERROR_TOPIC, Buffer.from(JSON.stringify(report)), "application/json");
      console.error(`A message has failed with ${status}, and is in ${settings.ERROR_TOPIC}.`);
      return;
    }
    await sleep(1000 * Math.min(2 ** retries, LONGEST_PAUSE_SECONDS));
  }
}

const deliveries = new Deliveries(RELAY_SECONDS.answering);

export const handler = applicationOf(async (request, hungUp) => {
  const message = await buffer(request);
  await deliveries.deliver(sha256Hex(message), hungUp, () => relay(request, message));
  return { status: 200 };
});
