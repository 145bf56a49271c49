import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll } from "vitest";

/** A loopback server that functions report to, so that a test can count their runs from outside. */
export function useCounter(): { url: string; take(): string[] } {
  const reports: string[] = [];
  const server = http.createServer(async (request, response) => {
    reports.push(await text(request));
    response.end();
  });
  const counter = { url: "", take: () => reports.splice(0) };
  beforeAll(async () => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    counter.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  });
  afterAll(() => void server.close());
  return counter;
}
