/** When a Node pod lets go of the router's connections. */
import http from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { endConnectionsSafely } from "../../src/adapters/node/connections";
import { rawCall } from "../support/raw-call";
import { serve } from "./mock-cluster";

test("an old connection ends with an answer, unless that comes before the body has", async () => {
  const { server, url } = await serve(async (request, response) =>
    response.end(request.url === "/early" ? "" : await text(request)),
  );
  endConnectionsSafely(server);
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  onTestFinished(() => agent.destroy());
  const clock = vi.spyOn(performance, "now");
  const at = async (seconds: number, path: string, body?: string) => {
    clock.mockReturnValue(1000 * seconds);
    return (await rawCall(url, path, { agent, method: "POST", body })).headers.connection;
  };
  const answers = [await at(0, "/"), await at(4, "/"), await at(6, "/early", "x"), await at(6, "/", "x")];
  expect([...answers, await at(7, "/"), await at(13, "/")]).toEqual([
    ...["keep-alive", "keep-alive", "keep-alive", "close"],
    ...["keep-alive", "close"],
  ]);
});
