/** The process behind `cdktf-fission local start`. Its output is the cluster's log file. */
import { randomBytes } from "node:crypto";
import { rm, writeFile } from "node:fs/promises";
import http from "node:http";
import path from "node:path";
import { listen, LOOPBACK } from "../base/loopback";
import { messageOf } from "../base/user-error";
import { maskPrivateUrls } from "../fission/events/private-urls";
import { type DaemonMessage, type DaemonOptions, type DaemonRecord, RECORD_FILE } from "./background";
import { startLocalCluster } from "./cluster";
import { handling, sendText } from "./servers";

function tell(message: DaemonMessage): void {
  if (process.connected) process.send?.(message);
}

function log(line: string): void {
  console.log(line);
  tell({ log: line });
}

async function main(options: DaemonOptions): Promise<void> {
  // Ctrl-C during `local start` must leave nothing running.
  const abandon = (): never => process.exit(1);
  process.once("disconnect", abandon);
  const cluster = await startLocalCluster({ ...options, namespaces: "all", log });
  cluster.onFunctionLog((entry) =>
    console.log(`${entry.namespace}/${entry.function} | ${maskPrivateUrls(entry.line)}`),
  );

  const recordFile = path.join(options.directory, RECORD_FILE);
  const stop = (): Promise<void> => rm(recordFile, { force: true }).then(() => cluster.stop());
  const secretPath = `/${randomBytes(16).toString("hex")}`;
  const control = http.createServer(
    handling(async (request, response) => {
      if (request.url !== secretPath) return sendText(response, 404);
      if (request.method !== "DELETE") return sendText(response, 200, String(process.pid));
      await stop();
      response.end(() => process.exit(0));
    }),
  );
  const { port } = await listen(control);
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void stop().then(() => process.exit(0)));

  // Locking providers would ask their registry, and so bypass the cached ones.
  const env = { ...cluster.env, CDKTF_SKIP_PROVIDER_LOCK: "true" };
  const record: DaemonRecord = { pid: process.pid, controlUrl: `http://${LOOPBACK}:${port}${secretPath}`, env };
  await writeFile(recordFile, JSON.stringify(record), { mode: 0o600 });
  process.off("disconnect", abandon);
  tell({ ready: record });
}

main(JSON.parse(process.argv[2]!) as DaemonOptions).catch((error: unknown) => {
  console.error(error);
  process.send?.({ error: messageOf(error) } satisfies DaemonMessage, () => process.exit(1));
});
