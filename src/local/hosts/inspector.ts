import { once } from "node:events";
import inspector from "node:inspector";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const RETRY_MS = 100;

/** Lets a debugger attach on `port`, as soon as the function's previous pod has let go of it. */
export async function openInspector(port: number): Promise<void> {
  const probe = net.createServer().listen(port, "127.0.0.1");
  const isFree = await once(probe, "listening").then(Boolean, () => false);
  if (!isFree) return void sleep(RETRY_MS, port, { ref: false }).then(openInspector);
  await once(probe.close(), "close");
  inspector.open(port, "127.0.0.1");
}
