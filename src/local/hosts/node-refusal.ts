import { writeSync } from "node:fs";
import path from "node:path";
import express from "express";
import { READY_DESCRIPTOR, REFUSED, SERVICES_VARIABLE, SOCKET, type Specialization } from "./protocol";

/** After a failed load, Fission's Node runtime stays generic. It loads any module, and sends back an export that is no function. */
export function refuseAsFissionDoes(error: Error, root: string, { services }: Specialization): void {
  console.error(`user code load error: ${String(error)}`);
  // In a real pod, a child process has the volumes and the DNS too.
  process.env[SERVICES_VARIABLE] = JSON.stringify(services);
  const preload = JSON.stringify(path.join(__dirname, "pod-preload.js"));
  process.env.NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ""} --require ${preload}`;
  express()
    .post("/v2/specialize", express.json(), async (request, response) => {
      const loaded = (await import((request.body as { filepath: string }).filepath)) as { default?: unknown };
      response.status(500).send(JSON.stringify(loaded.default));
    })
    .listen(path.join(root, SOCKET), () => writeSync(READY_DESCRIPTOR, REFUSED));
}
