/** `request.rawBody`: a copy of the bytes on their way to the runtime's parsers, or to the handler's own reading. */
import { AsyncResource } from "node:async_hooks";
import type { RequestListener } from "node:http";
import bytes from "bytes";

export function withRawBody(runtime: RequestListener): RequestListener {
  const limit = bytes.parse(process.env.BODY_PARSER_LIMIT || "1mb") ?? 0;
  return (request, response) => {
    const { "content-length": length = 0, "transfer-encoding": encoding } = request.headers;
    // A body of unknown length may be one that the handler answers while it arrives.
    const waits = !encoding && Number(length) <= limit;
    const push = request.push.bind(request);
    const inCall = AsyncResource.bind(runtime);
    const chunks: Buffer[] = [];
    let size = 0;
    request.push = (chunk: Buffer | null): boolean => {
      if (chunk && (size += chunk.length) <= limit) chunks.push(chunk);
      const hasRoom = push(chunk);
      if (waits && !chunk) process.nextTick(inCall, request, response);
      return hasRoom || waits;
    };

    const set = (value: unknown): void => void Object.defineProperty(request, "rawBody", { value, writable: true });
    const get = (): Buffer => {
      if (size > limit || Number(length) > limit)
        throw new Error(`rawBody holds up to ${limit} bytes. Raise bodyLimitMb, or read the request as a stream.`);
      if (!request.complete)
        throw new Error("The body has no Content-Length, and has not all arrived. Read the request as a stream.");
      return Buffer.concat(chunks);
    };
    Object.defineProperty(request, "rawBody", { get, set, configurable: true });
    if (!waits) runtime(request, response);
  };
}
