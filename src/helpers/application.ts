import http, { type IncomingMessage } from "node:http";

export interface Result {
  readonly status: number;
  /** Sent as JSON. */
  readonly body?: unknown;
}

/** An application, since for a plain handler the runtime would first parse the body, and refuse some. */
export function applicationOf(handle: (request: IncomingMessage) => Promise<Result>): http.Server {
  return http.createServer((request, response) => {
    void handle(request)
      .catch((error: unknown): Result => (console.error(error), { status: 500 }))
      .then(({ status, body }) =>
        response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body)),
      );
  });
}
