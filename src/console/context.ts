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
  const isStored = typeof traffic === "string";
  const spans = [...SPANS[isStored ? "stored" : "live"]];
  const [span, seconds] = spans.find(([each]) => each === field(request.query, "last")) ?? spans[0]!;
  const read = await (isStored ? readHistory({ url: traffic, namespace, name, seconds }) : traffic.read());
  const from = Date.now() - 1000 * seconds;
  const rows = names.map((each) => ({ name: each, ...read.timeline.around(each, isStored ? 0 : from) }));
  return trafficPanel(location, reportOf(read, names), { isStored, span, rows });
}
