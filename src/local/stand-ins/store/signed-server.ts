import http, { type IncomingMessage, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { sha256Hex } from "../../../base/bytes";
import { listen } from "../../../base/loopback";
import type { SignedService } from "../../../fission/components/signing";
import type { Context } from "../../context";
import { handling, sendText, urlOf } from "../../servers";
import { verifierOf } from "../signatures";

export interface Exchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly url: URL;
  readonly body: Buffer;
}

/** Returns its port. It asks for a signature unless the request `hasToken`, which `serve` must then check. */
export async function startSignedServer(
  context: Context,
  service: SignedService,
  serve: (exchange: Exchange) => void,
  hasToken: (request: IncomingMessage) => unknown = () => false,
): Promise<number> {
  const server = http.createServer(
    handling(async (request, response) => {
      const isAuthentic = verifierOf(context, service, request);
      const body = await buffer(request);
      if (!hasToken(request) && !isAuthentic(sha256Hex(body))) return sendText(response, 401);
      serve({ request, response, url: urlOf(request), body });
    }),
  );
  const listener = await listen(server);
  context.onStop(() => listener.close());
  return listener.port;
}
