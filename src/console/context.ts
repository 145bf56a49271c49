/** What the pages of one running console share. */
import type { Request } from "express";
import type { Session } from "../cluster/session";
import type { LiveTraffic } from "../cluster/traffic/live";
import { readHistory } from "../cluster/traffic/prometheus";
import { reportOf } from "../cluster/traffic/report";
import type { Html } from "./html";
import { field } from "./requests";
import type { TestBench } from "./test-bench";
import type { PageLocation } from "./views/layout";
import { SPANS, trafficPanel } from "./views/traffic";

export interface Context {
  readonly session: Session;
  readonly bench: TestBench;
  /** Fission's own pods, or the URL of a Prometheus. */
  readonly traffic: LiveTraffic | string;
}

export function locationOf({ session }: Context, request: Request): PageLocation {
  return { root: request.baseUrl, here: request.url, context: session.cluster.context, namespace: session.namespace };
}

/** Of the function `name`, or of all. */
export async function trafficPanelFor(context: Context, request: Request, name?: string): Promise<Html> {
  const { session, traffic } = context;
  const { cluster, namespace } = session;
  const names = name ? [name] : (await cluster.listMetadata("Function", { namespace })).map((each) => each.name);
  const location = locationOf(context, request);
  if (typeof traffic !== "string") return trafficPanel(location, reportOf(await traffic.read(), names), undefined);
  const [span, seconds] = [...SPANS].find(([each]) => each === field(request.query, "last")) ?? [...SPANS][0]!;
  return trafficPanel(location, reportOf(await readHistory({ url: traffic, namespace, name, seconds }), names), span);
}
