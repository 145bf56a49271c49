import http, { type IncomingMessage } from "node:http";

export interface Result {
  readonly status: number;
  /** Sent as JSON. */
  readonly body?: unknown;
}

/** `hungUp` resolves if the caller leaves before it has the answer. */
type Handler = (request: IncomingMessage, hungUp: Promise<void>) => Promise<Result>;

/** An application, since for a plain handler the runtime would first parse the body, and refuse some. */
export function applicationOf(handle: Handler): http.Server {
  return http.createServer((request, response) => {
    const hungUp = new Promise<void>((resolve) => response.on("close", () => response.writableFinished || resolve()));
    void handle(request, hungUp)
      .catch((error: unknown): Result => (console.error(error), { status: 500 }))
      .then(({ status, body }) =>
        response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body)),
      );
  });
}
