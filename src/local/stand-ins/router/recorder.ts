/** Tells the tools what only the local cluster knows. See src/cluster/deployed/local-records.ts. */
import { once } from "node:events";
import http from "node:http";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import type { Context } from "../../context";
import { handling, NOT_FOUND, sendJson, sendText, urlOf } from "../../servers";
import type { Connector } from "../events/connector";
import type { CodeOverrides } from "../executor/code-overrides";
import type { Invocations } from "./invocations";

/** Returns its socket. A port would show queries and source code to every user of this computer. */
export async function startRecorder(
  { folder, onStop }: Context,
  invocations: Invocations,
  overrides: CodeOverrides,
  connector: Connector,
): Promise<string> {
  const answers = new Map<string, (namespace: string, name: string, body: Buffer) => unknown>([
    ["/invocations", (namespace, name) => invocations.latest(namespace, name)],
    ["/edits", (namespace) => overrides.editsIn(namespace)],
    ["/edited-files", (namespace, name) => overrides.filesOf({ namespace, name })],
    ["/messages", (namespace, topic, body) => connector.feed(namespace, topic, body)],
  ]);
  const server = http.createServer(
    handling(async (request, response) => {
      const { pathname, searchParams } = urlOf(request);
      const answer = await answers.get(pathname)?.(
        searchParams.get("namespace") ?? "",
        searchParams.get("name") ?? "",
        await buffer(request),
      );
      if (answer) sendJson(response, 200, answer);
      else sendText(response, 404, NOT_FOUND);
    }),
  );
  const socketPath = path.join(folder.scratch, "recorder.sock");
  await once(server.listen(socketPath), "listening");
  onStop(() => server.close().closeAllConnections());
  return socketPath;
}
