import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https, { type RequestOptions } from "node:https";
import { Readable } from "node:stream";

export interface HttpRequest extends RequestOptions {
  readonly body?: string | Buffer | Readable;
  /** How long the peer may stay silent. */
  readonly timeout: number;
}

/** Starts the request's time-out on any socket. Node leaves that to the agent, and a proxy's agent omits it. */
export function limitSilence(request: ClientRequest, timeoutMs: number): ClientRequest {
  return request.on("socket", (socket) => socket.setTimeout(timeoutMs));
}

/** Sends one request. Unlike `fetch`, it sends `path` byte for byte, which a signature depends on. */
export function send(url: string, { body, ...options }: HttpRequest): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    let response: IncomingMessage | undefined;
    const request = (url.startsWith("https:") ? https : http).request(url, options, (received) => {
      response = received;
      resolve(received);
    });
    limitSilence(request, options.timeout).on("error", reject);
    request.on("timeout", () => (response ?? request).destroy(new Error(`no answer in ${options.timeout / 1000} s`)));
    if (body instanceof Readable) {
      body.on("error", (error) => request.destroy(error));
      request.on("close", () => body.destroy());
      body.pipe(request);
    } else {
      // Node does not frame the body of a DELETE or a GET by itself.
      if (body !== undefined) request.setHeader("content-length", Buffer.byteLength(body));
      request.end(body);
    }
  });
}

/** Reads a stream until it ends or has given more than `limit` bytes. */
export async function readUpTo(stream: Readable, limit: number): Promise<{ bytes: Buffer; truncated: boolean }> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, limit)), truncated: size > limit };
}
