/** Tells the tools what only the local cluster knows. See src/cluster/deployed/local-records.ts. */
import { once } from "node:events";
import http from "node:http";
import path from "node:path";
import type { Context } from "../../context";
import { NOT_FOUND, sendJson, sendText, urlOf } from "../../servers";
import type { CodeOverrides } from "../executor/code-overrides";
import type { Invocations } from "./invocations";

/** Returns its socket. A port would show queries and source code to every user of this computer. */
export async function startRecorder(
  { folder, onStop }: Context,
  invocations: Invocations,
  overrides: CodeOverrides,
): Promise<string> {
  const answers = new Map<string, (namespace: string, name: string) => unknown>([
    ["/invocations", (namespace, name) => invocations.latest(namespace, name)],
    ["/edits", (namespace) => overrides.editsIn(namespace)],
    ["/edited-files", (namespace, name) => overrides.filesOf({ namespace, name })],
  ]);
  const server = http.createServer((request, response) => {
    const { pathname, searchParams } = urlOf(request);
    const answer = answers.get(pathname)?.(searchParams.get("namespace") ?? "", searchParams.get("name") ?? "");
    if (answer) sendJson(response, 200, answer);
    else sendText(response, 404, NOT_FOUND);
  });
  const socketPath = path.join(folder.scratch, "recorder.sock");
  await once(server.listen(socketPath), "listening");
  onStop(() => server.close().closeAllConnections());
  return socketPath;
}
