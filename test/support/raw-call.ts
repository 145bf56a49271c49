import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";

/** Sends the path and the headers to the letter, which `fetch` does not. */
export async function rawCall(url: string, path: string, options: http.RequestOptions & { body?: string } = {}) {
  const request = http.request(url, { agent: false, ...options, path }).end(options.body);
  const [response] = (await once(request, "response")) as [http.IncomingMessage];
  return { status: response.statusCode!, headers: response.headers, body: await text(response) };
}
