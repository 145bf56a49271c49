import type { IncomingMessage, ServerResponse } from "node:http";
import { LOOPBACK } from "../base/loopback";
import { messageOf } from "../base/user-error";

/** As Go's servers word it. */
export const NOT_FOUND = "404 page not found\n";

/** Lets an asynchronous handler serve requests. One that fails gives a 500, or a broken connection if too late. */
export function handling(
  handler: (request: IncomingMessage, response: ServerResponse) => Promise<void>,
): (request: IncomingMessage, response: ServerResponse) => void {
  return (request, response) => {
    handler(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else sendText(response, 500, messageOf(error));
    });
  };
}

export function urlOf(request: IncomingMessage): URL {
  return new URL(`http://${LOOPBACK}${request.url}`);
}

export function sendText(response: ServerResponse, status: number, text = ""): void {
  response.writeHead(status, text ? { "content-type": "text/plain; charset=utf-8" } : {}).end(text);
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
}
