import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import express from "express";
import type { Cluster } from "../cluster/client";
import { DEFAULTS } from "../fission/defaults";
import { listen, LOOPBACK } from "../loopback";
import { guard } from "./guard";
import { routes } from "./routes";

export interface ConsoleOptions {
  readonly cluster: Cluster;
  readonly namespace: string;
  /** @default "fission" */
  readonly fissionNamespace?: string;
  /** @default any free port */
  readonly port?: number;
  /** The router's public address, used to show each route's URL. */
  readonly routerUrl?: string;
}

export interface RunningConsole {
  /** Holds the token: whoever has it acts with the cluster's credential. */
  readonly url: string;
  close(): Promise<void>;
}

export async function startConsole(options: ConsoleOptions): Promise<RunningConsole> {
  const { cluster, namespace, fissionNamespace = DEFAULTS.fissionNamespace, port = 0, routerUrl } = options;
  const token = randomBytes(16).toString("hex");
  const app = express().disable("x-powered-by").disable("etag");
  app.use(guard(token));
  app.use(`/${token}`, routes({ cluster, namespace, fissionNamespace, routerUrl }));

  const listener = await listen(createServer(app), port);
  return { url: `http://${LOOPBACK}:${listener.port}/${token}/`, close: () => listener.close() };
}
