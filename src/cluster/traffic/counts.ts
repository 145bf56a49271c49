/** What happened to a function in some span of time. */
import { METRICS } from "../../fission/components/metrics";
import { HANG_UP_METHOD } from "../../fission/components/services";

export interface Sample {
  readonly name: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly value: number;
}

/** The series that are counted. Each only grows, for as long as its process lives. */
export const SERIES = [
  METRICS.calls,
  METRICS.coldStarts,
  ...["sum", "count", "bucket"].map((part) => `${METRICS.latency}_${part}`),
];

/** The status that the router counts for a caller who hangs up. */
const CALLER_LEFT = 499;

/** In seconds, from the call's arrival at the router to its response's headers. */
export interface Latency {
  readonly mean: number;
  /** Estimated from a histogram, which Fission has from 1.25. None is above its last bound, `limit`. */
  readonly p50?: number;
  readonly p95?: number;
  readonly limit?: number;
}

export interface Figures {
  readonly calls: number;
  /** Calls that ended with a status of 400 or more, as Fission counts errors. */
  readonly errors: number;
  /** Those of them with 500 or more. */
  readonly serverErrors: number;
  readonly coldStarts: number;
  /** Absent if there was no call. */
  readonly latency?: Latency;
}

export class Counts {
  private readonly totals = new Map<string, number>();
  /** By bound, the calls that took at most that long. */
  private readonly buckets = new Map<number, number>();

  static sum(parts: Iterable<Counts | undefined>): Counts {
    const sum = new Counts();
    for (const part of parts) {
      part?.totals.forEach((amount, key) => increase(sum.totals, key, amount));
      part?.buckets.forEach((amount, bound) => increase(sum.buckets, bound, amount));
    }
    return sum;
  }

  /** `value` is by how much the series grew. */
  add({ name, labels: { code, le, method }, value }: Sample): void {
    // A deploy sends these to end the router's connections to old pods.
    if (method === HANG_UP_METHOD) return;
    if (le !== undefined) return increase(this.buckets, le === "+Inf" ? Infinity : Number(le), value);
    increase(this.totals, name, value);
    if (name !== METRICS.calls) return;
    if (Number(code) >= 400) increase(this.totals, "errors", value);
    if (Number(code) >= 500) increase(this.totals, "serverErrors", value);
    if (Number(code) >= CALLER_LEFT) increase(this.totals, "failures", value);
  }

  /** The calls that ended with 500 or more, or whose callers gave up. */
  get failures(): number {
    return this.totals.get("failures") ?? 0;
  }

  get figures(): Figures {
    const total = (key: string): number => this.totals.get(key) ?? 0;
    const timed = total(`${METRICS.latency}_count`);
    return {
      calls: total(METRICS.calls),
      errors: total("errors"),
      serverErrors: total("serverErrors"),
      coldStarts: total(METRICS.coldStarts),
      latency: timed > 0 ? { mean: total(`${METRICS.latency}_sum`) / timed, ...this.quantiles() } : undefined,
    };
  }

  /** As Prometheus's `histogram_quantile`: calls are taken to be spread evenly within a bucket. */
  private quantiles(): Omit<Latency, "mean"> {
    const all = this.buckets.get(Infinity);
    if (!all) return {};
    const bounded = [...this.buckets].filter(([bound]) => bound < Infinity).sort(([a], [b]) => a - b);
    const limit = bounded.at(-1)?.[0];
    const quantile = (share: number): number | undefined => {
      const index = bounded.findIndex(([, count]) => count >= share * all);
      if (index < 0) return limit;
      const [[lower, below], [upper, count]] = [bounded[index - 1] ?? [0, 0], bounded[index]!];
      return lower + ((upper - lower) * (share * all - below)) / (count - below);
    };
    return { p50: quantile(0.5), p95: quantile(0.95), limit };
  }
}

function increase<K>(map: Map<K, number>, key: K, amount: number): void {
  map.set(key, (map.get(key) ?? 0) + amount);
}
