/** The part of the executor's HTTP interface that a deploy uses. */
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { sha256Hex } from "../../../base/bytes";
import { listen, LOOPBACK } from "../../../base/loopback";
import type { Stored } from "../../../cluster/api/objects";
import type { Context } from "../../context";
import { CannotRun } from "../../hosts/runtimes";
import { handling, sendText } from "../../servers";
import { verifierOf } from "../signatures";
import type { ExecutorStandIn } from "./executor";
import { hasDeployment } from "./limits";

/** A request can arrive before the watch that brings its Function. */
const WATCH_LAG_MS = 5000;

export async function startExecutorApi(context: Context, executor: ExecutorStandIn): Promise<number> {
  const serve = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const isAuthentic = verifierOf(context, "executor", request);
    const body = await buffer(request);
    if (!isAuthentic(sha256Hex(body))) return sendText(response, 401);
    if (request.url === "/v2/unTapService") return sendText(response, 200);
    if (request.url !== "/v2/getServiceForFunction") return sendText(response, 404);

    const fn = JSON.parse(body.toString()) as Stored<"Function">;
    const deadline = Date.now() + WATCH_LAG_MS;
    while (hasDeployment(fn) && !executor.knows(fn) && Date.now() < deadline) await sleep(20);
    const left = new AbortController();
    response.once("close", () => left.abort());
    try {
      await executor.start(fn, left.signal);
      sendText(response, 200, LOOPBACK);
    } catch (error) {
      if (!(error instanceof CannotRun)) throw error;
      sendText(response, 501, error.message);
    }
  };
  const listener = await listen(http.createServer(handling(serve)));
  context.onStop(() => listener.close());
  return listener.port;
}
