/** Traffic as Fission's own pods count it. They keep no history, so there is one only from the first reading on. */
import { text } from "node:stream/consumers";
import pLimit from "p-limit";
import parse from "parse-prometheus-text-format";
import { messageOf } from "../../base/user-error";
import { METRICS_PORT } from "../../fission/components/services";
import { ClusterError, hasReason } from "../api/errors";
import { send } from "../api/http";
import type { Pod } from "../api/objects";
import { forwardToPod } from "../api/port-forward";
import type { Session } from "../session";
import { type Sample, SERIES } from "./counts";
import { Timeline, type Traffic } from "./timeline";

export const LIVE_STEP_MS = 15_000;

/** The samples of `SERIES` in a page of metrics. */
export function samplesIn(page: string): Sample[] {
  // Without the lines that give types, the parser keeps a histogram's series apart.
  const lines = page.split("\n").filter((line) => SERIES.some((name) => line.startsWith(`${name}{`)));
  return parse(`${lines.join("\n")}\n`).flatMap(({ name, metrics }) =>
    metrics.map(({ labels = {}, value }) => ({ name, labels, value: Number(value) })),
  );
}

function startOf({ status }: Pod): string | undefined {
  return status?.containerStatuses?.find(({ name }) => name === "router" || name === "executor")?.state?.running
    ?.startedAt;
}

export class LiveTraffic {
  private readonly timeline = new Timeline(LIVE_STEP_MS);
  private readonly inTurn = pLimit(1);
  private since?: string;
  private lastReadAt?: number;

  constructor(private readonly session: Session) {}

  /** Reads every router and executor once more. */
  read(): Promise<Traffic> {
    return this.inTurn(async () => {
      const { cluster, fissionNamespace: namespace } = this.session;
      const readAt = Date.now();
      const pods = (await cluster.list("Pod", { namespace, labelSelector: "svc in (router,executor)" })).filter(
        startOf,
      );
      const routers = pods.filter(({ metadata }) => metadata.labels?.svc === "router");
      const warnings: string[] = [];
      if (routers.length === 0) {
        const problem = `No router runs in namespace "${namespace}".`;
        if (!this.since) throw new ClusterError("no-fission", `${problem} Check --fission-namespace.`);
        warnings.push(problem);
      }
      const pages = pods.map((pod) =>
        this.scrape(pod, warnings).catch((error: unknown) => {
          if (!hasReason(error, "unreachable", "not-found", "refused", "invalid")) throw error;
          warnings.push(`The latest counts of pod "${pod.metadata.name}" are missing. ${messageOf(error)}`);
          return [];
        }),
      );
      this.timeline.take((await Promise.all(pages)).flat(), this.lastReadAt);
      this.lastReadAt = readAt;
      this.since ??= routers.map(startOf).sort()[0];
      return { timeline: this.timeline, since: this.since, warnings };
    });
  }

  /** Reads at the start of each step, until the returned function is called. */
  keepReading(): () => void {
    let timer: NodeJS.Timeout | undefined;
    const tick = (): void => {
      // Whoever asks for the traffic meets the same failure.
      this.read().catch(() => {});
      timer = setTimeout(tick, LIVE_STEP_MS - (Date.now() % LIVE_STEP_MS) + 10).unref();
    };
    tick();
    return () => clearTimeout(timer);
  }

  private async scrape(pod: Pod, warnings: string[]): Promise<Sample[]> {
    const { cluster, namespace } = this.session;
    const tunnel = await forwardToPod(cluster, pod, METRICS_PORT);
    try {
      const response = await send(`${tunnel.url}/metrics`, { timeout: cluster.server.timeoutMs, agent: false });
      if (response.statusCode !== 200) throw new Error(`status ${response.statusCode}`);
      // A restarted container counts from 0 again, under the same pod.
      const process = `${pod.metadata.uid}/${startOf(pod)}`;
      const samples = samplesIn(await text(response));
      if (samples.some(({ labels }) => labels.otel_metric_overflow))
        warnings.push(
          `Pod "${pod.metadata.name}" has more series than Fission keeps apart, so some calls count for no function. A restart of it clears them.`,
        );
      return samples
        .filter(({ labels }) => labels.function_namespace === namespace)
        .map((sample) => ({ ...sample, labels: { ...sample.labels, process } }));
    } catch (error) {
      throw tunnel.explain(error);
    } finally {
      await tunnel.close();
    }
  }
}
