/**
 * Fission's router keeps its connections to a Deployment's pods open, and an old pod lingers for its whole grace
 * period. Under steady calls the old code would answer for all that time, and ending the pod would lose a call.
 * So the router is sent requests that make the pod hang up between two calls.
 */
import http from "node:http";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { sha256Hex } from "../../bytes";
import type { FissionFunction } from "../../cluster/functions";
import { send } from "../../cluster/http";
import { internalPortOf } from "../../cluster/invoke";
import { isReady, type Pod } from "../../cluster/objects";
import { forwardToPod } from "../../cluster/port-forward";
import { loadSigner } from "../../cluster/signer";
import { HANG_UP_METHOD, internalPath, ROUTER_LABELS } from "../../fission/services";
import type { Site } from "../../cluster/site";

/** How long kube-proxy goes on sending new connections to a pod that is leaving. */
const ENDPOINT_LAG_MS = 1200;

/** A connection can be caught only while it is idle, so several senders go on for a while. */
const SENDERS = 4;
const SENDING_MS = 1500;

async function dropAt(site: Site, router: Pod, port: number, { metadata }: FissionFunction): Promise<void> {
  const signer = await loadSigner(site.cluster, "router-internal", [site.fissionNamespace, site.namespace], router);
  // No handler runs. Node and Flask hang up on the method, FastAPI on the accent, and Go on a body that it never asks for.
  const uri = `${internalPath(site.namespace, metadata.name)}/healthz?é`;
  const [method, body] = [HANG_UP_METHOD, Buffer.from("x")];
  const tunnel = await forwardToPod(site.cluster, router, port);
  const agent = new http.Agent({ keepAlive: true });
  const end = Date.now() + SENDING_MS;
  const sendMany = async (): Promise<void> => {
    do {
      const signed = signer.headers({ method, uri, bodyHash: sha256Hex(body) });
      const headers = { ...signed, expect: "100-continue", "content-length": body.length };
      await send(tunnel.url, { method, path: uri, headers, body: Readable.from([body]), agent, timeout: 5000 }).then(
        text,
        () => {},
      );
    } while (Date.now() < end);
  };
  await Promise.all(Array.from({ length: SENDERS }, sendMany));
  agent.destroy();
  await tunnel.close();
}

export async function dropKeptConnections(site: Site, fn: FissionFunction): Promise<void> {
  await sleep(ENDPOINT_LAG_MS);
  const labelSelector = `application=${ROUTER_LABELS.application}`;
  const routers = await site.cluster.list("Pod", { namespace: site.fissionNamespace, labelSelector });
  const drops = routers.filter(isReady).map(async (router) => {
    // A router with no internal port is older than the keeping of connections.
    const port = internalPortOf(router);
    if (port) await dropAt(site, router, port, fn);
  });
  await Promise.all(drops);
}
