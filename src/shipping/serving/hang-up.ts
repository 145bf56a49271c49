/** Requests that make a function's pod close the router's connection between two calls. */
import http from "node:http";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { sha256Hex } from "../../base/bytes";
import { send } from "../../cluster/api/http";
import type { Pod } from "../../cluster/api/objects";
import { forwardToPod } from "../../cluster/api/port-forward";
import { internalPortOf } from "../../cluster/components/invoke";
import type { LiveFission } from "../../cluster/components/live-fission";
import { loadSigner } from "../../cluster/components/signer";
import { HANG_UP_METHOD, internalPath } from "../../fission/components/services";

/** A connection can be caught only while it is idle, so several senders try at random moments. */
const SENDERS = 6;
/** Each request may cost the router a port for a minute. */
const LONGEST_PAUSE_MS = 50;
/** A pod that takes one call at a time keeps a sender waiting. Giving up closes that connection too. */
const PATIENCE_MS = 1000;

/** Sends them through one router until `signal` aborts. */
export async function hangUp(
  fission: LiveFission,
  router: Pod,
  functionName: string,
  signal: AbortSignal,
): Promise<void> {
  const signer = await loadSigner(
    fission.cluster,
    "router-internal",
    [fission.fissionNamespace, fission.namespace],
    router,
  );
  // No handler runs. Node and Flask hang up on the method, FastAPI on the accent, and Go on a body that it never asks for.
  const uri = `${internalPath(fission.namespace, functionName)}/healthz?é`;
  const [method, body] = [HANG_UP_METHOD, Buffer.from("x")];
  const tunnel = await forwardToPod(fission.cluster, router, internalPortOf(router)!);
  const agent = new http.Agent({ keepAlive: true });
  const sendMany = async (): Promise<void> => {
    while (!signal.aborted) {
      const signed = signer.headers({ method, uri, bodyHash: sha256Hex(body) });
      const headers = { ...signed, expect: "100-continue", "content-length": body.length };
      await send(tunnel.url, { method, path: uri, headers, body: Readable.from([body]), agent, timeout: PATIENCE_MS })
        .then(text)
        .catch(() => {});
      await sleep(Math.random() * LONGEST_PAUSE_MS);
    }
  };
  await Promise.all(Array.from({ length: SENDERS }, sendMany));
  agent.destroy();
  await tunnel.close();
}
