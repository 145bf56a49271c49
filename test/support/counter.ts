import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, inject } from "vitest";

/** Listens where functions can reach it, and gives its URL. */
export async function listenForFunctions(server: http.Server): Promise<string> {
  const host = inject("realFission")?.hostAddress ?? "127.0.0.1";
  await once(server.listen(0, host), "listening");
  return `http://${host}:${(server.address() as AddressInfo).port}`;
}

/** A server that functions report to, so that a test can count their runs from outside. It answers with `reply`. */
export function useCounter(): { url: string; reply: string; take(): string[] } {
  const reports: string[] = [];
  const server = http.createServer(async (request, response) => {
    if (request.method === "POST") reports.push(await text(request));
    response.end(counter.reply);
  });
  const counter = { url: "", reply: "", take: () => reports.splice(0) };
  beforeAll(async () => void (counter.url = await listenForFunctions(server)));
  afterAll(() => void server.close());
  return counter;
}
