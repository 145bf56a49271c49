/** How Fission's Node runtime parses a request and calls a handler. */
import { Readable } from "node:stream";
import express, { type Express, type Request, type Response } from "express";

type Reply = (status?: number, body?: unknown, headers?: Record<string, string>) => void;
type Result = { status?: number; body?: unknown; headers?: Record<string, string> };
export type Handler = (context?: { request: Request; response: Response }, reply?: Reply) => Result | Promise<Result>;

function call(handler: Handler, request: Request, response: Response): void {
  const reply: Reply = (status, body, headers) => {
    if (!status) return;
    response.set(headers ?? {}).status(status);
    if (body instanceof Readable) body.pipe(response);
    else response.send(body);
  };
  const fail = (error: unknown): void => {
    console.error(`Function error: ${String(error)}`);
    if (!response.headersSent) reply(500, "Internal server error");
  };
  if (handler.length < 2) {
    const result = handler.length === 0 ? handler() : handler({ request, response });
    Promise.resolve(result)
      .then(({ status, body, headers }) => reply(status, body, headers))
      .catch(fail);
    return;
  }
  try {
    void handler({ request, response }, reply);
  } catch (error) {
    fail(error);
  }
}

export function createApp(handler: Handler): Express {
  const limit = process.env.BODY_PARSER_LIMIT ?? "1mb";
  return express()
    .use(express.urlencoded({ extended: false, limit }), express.json({ limit }), express.raw({ limit }))
    .use(express.text({ type: "text/*", limit }))
    .post(["/specialize", "/v2/specialize"], (_, response) => void response.status(400).send("Not a generic container"))
    .use((request, response) => call(handler, request, response));
}
