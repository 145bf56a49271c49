/** The relay between RabbitMQ's connector and a function. A success needs no broker. */
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { handler } from "../../src/helpers/relay";

async function serve(listener: http.RequestListener) {
  const server = http.createServer(listener).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Each call of the function lasts until the test ends it. */
async function relayed() {
  const calls: { message: string; response: http.ServerResponse }[] = [];
  const url = await serve(async (request, response) => calls.push({ message: await text(request), response }));
  for (const [name, value] of Object.entries({ FUNCTION_URL: url, MAX_RETRIES: "0", ERROR_TOPIC: "failed" }))
    vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const deliveries: http.ServerResponse[] = [];
  const relay = await serve((request, response) => {
    request.on("end", () => deliveries.push(response));
    handler.emit("request", request, response);
  });
  /** Ends once the relay has read the message. */
  async function deliver(body: string) {
    const [consumer, index] = [new AbortController(), deliveries.length];
    const status = fetch(relay, { method: "POST", body, signal: consumer.signal }).then(
      (response) => response.status,
      () => undefined,
    );
    await vi.waitFor(() => expect(deliveries[index]).toBeDefined());
    return { status, hangUp: () => (consumer.abort(), once(deliveries[index]!, "close")) };
  }
  const call = (index: number) => vi.waitFor(() => calls[index]!.response);
  return { deliver, call, messages: () => calls.map(({ message }) => message) };
}

test("a message whose consumers keep ending during its call is acknowledged by that one call", async () => {
  const { deliver, call, messages } = await relayed();
  for (let consumers = 0; consumers < 2; consumers++) await (await deliver("slow")).hangUp();
  const last = await deliver("slow");
  await deliver("other");
  await call(1);
  expect(messages()).toEqual(["slow", "other"]);
  (await call(0)).end();
  expect(await last.status).toBe(200);
});

test("two messages that are alike each get a call, and only one takes over the call that was left", async () => {
  const { deliver, call, messages } = await relayed();
  await (await deliver("alike")).hangUp();
  (await call(0)).end();
  const [again, twin] = [await deliver("alike"), await deliver("alike")];
  (await call(1)).end();
  expect([await again.status, await twin.status, messages().length]).toEqual([200, 200, 2]);
});

test("a call that was left and got no answer acknowledges nothing", async () => {
  const { deliver, call } = await relayed();
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  await (await deliver("cut")).hangUp();
  (await call(0)).destroy();
  await vi.waitFor(() => expect(logged).toHaveBeenCalled());
  const again = await deliver("cut");
  (await call(1)).end();
  expect(await again.status).toBe(200);
});
