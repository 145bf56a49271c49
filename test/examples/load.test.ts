/** stress-suite's load run, against a server that misbehaves on purpose. */
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { cleanEnv, type Run, start } from "../support/terraform";
import { copyExample } from "./folders";

const directory = copyExample("stress-suite");

/** `answer` gets the number of each call to its path, from 1. */
async function load(
  answer: (response: http.ServerResponse, count: number) => void,
  ...args: string[]
): Promise<Run & { received: Record<string, number> }> {
  const received: Record<string, number> = {};
  const server = http.createServer((request, response) => {
    const count = (received[request.url!] = (received[request.url!] ?? 0) + 1);
    request.resume().on("end", () => answer(response, count));
  });
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const run = await start("npm", ["run", "--silent", "load", "--", "--url", url, ...args], directory, cleanEnv()).done;
  return { ...run, received };
}

test("counts failures by status, and repeats no call", async () => {
  const answer = (response: http.ServerResponse, count: number): unknown =>
    count === 1 ? response.destroy() : response.writeHead(count <= 3 ? 429 : count <= 6 ? 503 : 200).end();
  const { code, output, received } = await load(answer, "--calls", "20", "--concurrency", "3");
  expect(received).toEqual({ "/stress/fast": 20, "/stress/cpu": 20, "/stress/json": 20 });
  expect(output.match(/ 14\/20 .* 429: 2, 503: 3, no answer: 1$/gm), output).toHaveLength(3);
  expect(code).toBe(1);
});

test("ends when its time is up, though nothing answers", async () => {
  const { code, output, received } = await load(() => {}, "--calls", "5000", "--concurrency", "2", "--seconds", "1");
  expect(output.match(/ 0\/5000 .* no answer: 5000$/gm), output).toHaveLength(3);
  expect(received["/stress/fast"]).toBeLessThan(5000);
  expect(code).toBe(1);
});

test.for(["--calls=100001", "--seconds=0"])("refuses %s", async (option) => {
  const { code, output, received } = await load((response) => response.end(), option);
  expect(output).toMatch(new RegExp(`^error: ${option.split("=")[0]} is .* Give a whole number`));
  expect({ code, received }).toEqual({ code: 2, received: {} });
});
