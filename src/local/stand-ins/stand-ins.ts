import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import getPort from "get-port";
import { LOOPBACK } from "../../base/loopback";
import type { Context } from "../context";
import { runJobPods } from "../node/job-pods";
import { LocalNode } from "../node/local-node";
import { publishEndpoints, publishSigns, publishStore } from "./chart";
import { Deployments } from "./deployments";
import { type CallFunction, callerOf } from "./events/caller";
import { Connector } from "./events/connector";
import { runEventTriggers } from "./events/event-triggers";
import { runScaler } from "./events/scaler";
import { announceStoredOnly } from "./events/stored-only";
import { CodeOverrides } from "./executor/code-overrides";
import { ExecutorStandIn } from "./executor/executor";
import { startExecutorApi } from "./executor/executor-api";
import { FunctionPods } from "./executor/function-pods";
import { HostPool } from "./executor/host-pool";
import { LoadReports } from "./executor/load-reports";
import { keepPodsWarm } from "./executor/warm-pods";
import { Builder } from "./packages/builder";
import { BuilderPods } from "./packages/builder-pods";
import { Fetcher } from "./packages/fetcher";
import { type PruneOptions, Storage } from "./packages/storage";
import { Invocations } from "./router/invocations";
import { Metrics } from "./router/metrics";
import { startRecorder } from "./router/recorder";
import { Router } from "./router/router";
import { StoredWork } from "./store/stored-work";
import { type ServedNamespaces, Tenancy } from "./tenancy";

export interface StandInOptions extends PruneOptions {
  /** @default the port of the last start, or else a free one */
  readonly routerPort?: number;
  /** Namespaces to serve beside `default` and those registered with Fission. Listed ones are created. */
  readonly namespaces?: ServedNamespaces;
  /** Each Node function then gets a port for a debugger, from this one on. */
  readonly firstInspectPort?: number;
}

export interface StandIns {
  readonly routerUrl: string;
  readonly storage: Storage;
  readonly pods: FunctionPods;
  readonly overrides: CodeOverrides;
}

/** The same port as last time if it is free, so that URLs in a browser and in Terraform's state stay true. */
async function lastRouterPort(file: string): Promise<number | undefined> {
  return existsSync(file) ? getPort({ host: LOOPBACK, port: Number(await readFile(file, "utf8")) }) : undefined;
}

/** Starts the node and everything that stands in for Fission. */
export async function startStandIns(context: Context, options: StandInOptions): Promise<StandIns> {
  const node = new LocalNode(context);
  const tenancy = new Tenancy(context);
  await Promise.all([node.start(), tenancy.start(options.namespaces ?? [])]);

  let internalUrl = "";
  const call: CallFunction = (...request) => callerOf(context, internalUrl)(...request);
  const work = context.release.has("backgroundCalls") ? new StoredWork(context, call) : undefined;
  const statesvc = await work?.state.start();
  const connector = new Connector(context, call);
  const storage = new Storage(context, options);
  const fetcher = new Fetcher(context, storage);
  const pods = new FunctionPods(context, node, fetcher, new HostPool(context), options.firstInspectPort, work?.state);
  const deployments = new Deployments(context, node);
  const [invocations, metrics] = [new Invocations(), new Metrics(context)];
  const loads = new LoadReports(metrics);
  const executor = new ExecutorStandIn(context, pods, deployments, tenancy, loads);
  const overrides = new CodeOverrides(context, fetcher, executor);
  const portFile = path.join(context.folder.directory, "router-port");
  const router = new Router(context, executor, tenancy, { invocations, metrics }, work);
  const routerPorts = await router.start(options.routerPort ?? (await lastRouterPort(portFile)));
  internalUrl = `http://${LOOPBACK}:${routerPorts.internalRouter ?? routerPorts.router}`;
  const ports = {
    ...routerPorts,
    storage: await storage.start(),
    executor: await startExecutorApi(context, executor),
    routerMetrics: await metrics.serve("router"),
    executorMetrics: await metrics.serve("executor"),
    recorder: await startRecorder(context, invocations, overrides, connector),
  };
  await writeFile(portFile, String(ports.router));
  pods.services = connector.services = await publishEndpoints(context, node, ports, loads.log);
  await publishSigns(context);
  if (work) await publishStore(context, node, { ...(await work.start()), statesvc: statesvc! });
  if (context.release.has("warmPods")) keepPodsWarm(context, executor);

  new Builder(context, fetcher, storage).start(tenancy, new BuilderPods(context, deployments, tenancy));
  runEventTriggers(context, tenancy, call);
  runScaler(context);
  runJobPods(context, node, pods.services);
  announceStoredOnly(context);
  return { routerUrl: `http://${LOOPBACK}:${ports.router}`, storage, pods, overrides };
}
