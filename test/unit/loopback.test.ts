import http from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { listen, LOOPBACK } from "../../src/base/loopback";
import { send } from "../../src/cluster/api/http";

test("a server leaves an idle connection open for longer than Node would", async () => {
  const server = await listen(http.createServer(({ socket }, response) => response.end(String(socket.remotePort))));
  onTestFinished(() => server.close());
  const agent = new http.Agent({ keepAlive: true });
  const callerPort = async () => text(await send(`http://${LOOPBACK}:${server.port}`, { agent, timeout: 60_000 }));
  const first = await callerPort();
  await sleep(7000);
  expect(await callerPort()).toBe(first);
});
