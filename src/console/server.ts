import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import express from "express";
import { DEFAULT_FISSION_NAMESPACE, type Cluster } from "../cluster/client";
import { messageOf } from "../cluster/errors";
import { UserError } from "../user-error";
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
  const { cluster, namespace, fissionNamespace = DEFAULT_FISSION_NAMESPACE, port = 0, routerUrl } = options;
  const token = randomBytes(16).toString("hex");
  const app = express().disable("x-powered-by").disable("etag");
  app.use(guard(token));
  app.use(`/${token}`, routes({ cluster, namespace, fissionNamespace, routerUrl }));

  const server = createServer(app);
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === "EADDRINUSE" ? "is taken" : `cannot be used (${messageOf(error)})`;
    throw new UserError(`Port ${port} ${cause}. Choose another port for the console.`);
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}/`,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
