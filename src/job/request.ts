/** One HTTP exchange on node:http. `fetch` would give up after 300 s, and cannot say whether it ever connected. */
import http from "node:http";
import https from "node:https";

const CONNECT_MS = 10_000;

export interface Reply {
  readonly status: number;
  readonly body: string;
  /** The body was longer than `maxBytes`, and `body` is its start. */
  readonly isCut: boolean;
}

export interface RequestOptions {
  readonly method: string;
  readonly headers?: Record<string, string>;
  readonly body?: string;
  readonly ca?: string;
  readonly timeoutSeconds: number;
  readonly maxBytes?: number;
}

/** The request never left, so trying again cannot run anything twice. */
export class NotSentError extends Error {}

export async function send(
  url: URL,
  { body = "", timeoutSeconds, maxBytes = Infinity, ...options }: RequestOptions,
): Promise<Reply> {
  const signal = AbortSignal.timeout(timeoutSeconds * 1000);
  const request = (url.protocol === "https:" ? https : http).request(url, { ...options, signal, agent: false });
  let isConnected = false;
  const connectTimer = setTimeout(() => request.destroy(new Error("the connection timed out")), CONNECT_MS);
  request.on("socket", (socket) =>
    socket.once("connect", () => {
      isConnected = true;
      clearTimeout(connectTimer);
    }),
  );
  try {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      request.on("response", resolve).on("error", reject).end(body);
    });
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      if ((size += chunk.length) > maxBytes) break;
    }
    return { status: response.statusCode ?? 0, body: Buffer.concat(chunks).toString(), isCut: size > maxBytes };
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    if (!isConnected) throw new NotSentError(message || code);
    throw new Error(signal.aborted ? `no answer within ${timeoutSeconds} s` : message, { cause: error });
  } finally {
    clearTimeout(connectTimer);
  }
}
