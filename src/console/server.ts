import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import express from "express";
import { listen, LOOPBACK } from "../base/loopback";
import type { Cluster } from "../cluster/api/client";
import { LiveTraffic } from "../cluster/traffic/live";
import { DEFAULTS } from "../fission/defaults";
import { guard } from "./guard";
import { routes } from "./routes";
import { TestBench } from "./test-bench";

export interface ConsoleOptions {
  readonly cluster: Cluster;
  readonly namespace: string;
  /** @default "fission" */
  readonly fissionNamespace?: string;
  /** @default any free port */
  readonly port?: number;
  /** The router's public address, used to show each route's URL. */
  readonly routerUrl?: string;
  /** Where the history of traffic is. @default it begins with the console */
  readonly prometheusUrl?: string;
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
  const session = { cluster, namespace, fissionNamespace, routerUrl };
  const traffic = options.prometheusUrl ?? new LiveTraffic(session);
  app.use(`/${token}`, routes({ session, traffic, bench: new TestBench(session) }));

  const listener = await listen(createServer(app), port);
  const stopReading = typeof traffic === "string" ? undefined : traffic.keepReading();
  const close = (): Promise<void> => (stopReading?.(), listener.close());
  return { url: `http://${LOOPBACK}:${listener.port}/${token}/`, close };
}
