/** The series of Fission's router and executor that tell of traffic. */
import http from "node:http";
import { Counter, Histogram, Registry, Summary } from "prom-client";
import { listen } from "../../../base/loopback";
import type { StoredMetadata } from "../../../cluster/api/objects";
import { CALL_LABELS, FUNCTION_LABELS, METRICS } from "../../../fission/components/metrics";
import type { Context } from "../../context";
import { handling, NOT_FOUND, sendText } from "../../servers";

export interface CountedCall {
  /** The route's own, not the request's. Empty for a call with no route. */
  readonly path: string;
  readonly method: string;
  readonly code: number;
  /** Until the response's headers. */
  readonly seconds: number;
}

export class Metrics {
  private readonly registries = { router: new Registry(), executor: new Registry() };
  private readonly calls: Counter;
  private readonly errors: Counter;
  private readonly latency: Histogram | Summary;
  private readonly coldStarts: Counter;

  constructor(private readonly context: Context) {
    const byCall = { labelNames: CALL_LABELS, registers: [this.registries.router] };
    const latency = { ...byCall, name: METRICS.latency, help: "Seconds until the response's headers" };
    this.calls = new Counter({ ...byCall, name: METRICS.calls, help: "Calls" });
    this.errors = new Counter({ ...byCall, name: METRICS.errors, help: "Calls with a status of 400 or more" });
    this.latency = context.release.has("latencyHistogram")
      ? new Histogram(latency)
      : new Summary({ ...latency, percentiles: [0.5, 0.9, 0.99] });
    const byFunction = { labelNames: FUNCTION_LABELS, registers: [this.registries.executor] };
    this.coldStarts = new Counter({ ...byFunction, name: METRICS.coldStarts, help: "Cold starts" });
  }

  countCall({ namespace, name }: StoredMetadata, { seconds, ...rest }: CountedCall): void {
    const labels = { function_namespace: namespace, function_name: name, ...rest };
    this.calls.inc(labels);
    if (rest.code >= 400) this.errors.inc(labels);
    this.latency.observe(labels, seconds);
  }

  countColdStart({ namespace, name }: StoredMetadata): void {
    this.coldStarts.inc({ function_namespace: namespace, function_name: name });
  }

  /** Returns the port. */
  async serve(component: keyof Metrics["registries"]): Promise<number> {
    const answer = handling(async ({ url }, response) =>
      url === "/metrics"
        ? sendText(response, 200, await this.registries[component].metrics())
        : sendText(response, 404, NOT_FOUND),
    );
    const listener = await listen(http.createServer(answer));
    this.context.onStop(() => listener.close());
    return listener.port;
  }
}
