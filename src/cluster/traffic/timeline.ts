/** Turns readings of counters into what happened between them, whatever restarts meanwhile. */
import { Counts, type Figures, type Sample } from "./counts";

/** How many steps of equal length a history has. */
export const STEPS = 60;

type ByFunction = Map<string, Counts>;

export interface Step extends Figures {
  /** Its start, in ISO 8601. */
  readonly at: string;
}

export class Timeline {
  private readonly totals: ByFunction = new Map();
  /** All that the counters had before the first step. */
  private readonly earlier: ByFunction = new Map();
  /** By the time at which each starts. */
  private readonly steps = new Map<number, ByFunction>();
  /** By series. One whose pod is gone stays here, and in the totals. */
  private readonly readings = new Map<string, number>();

  constructor(readonly stepMs: number) {}

  /** Notes where the counters stand, which is no part of the totals. */
  startFrom(samples: readonly Sample[]): void {
    this.count(samples, [this.earlier]);
  }

  /** Counts what the series grew by. That belongs to the step that holds the time `from`, if that is known. */
  take(samples: readonly Sample[], from?: number): void {
    this.count(samples, [this.totals, from === undefined ? this.earlier : this.stepAt(from)]);
  }

  private count(samples: readonly Sample[], targets: readonly ByFunction[]): void {
    for (const sample of samples) {
      const [value, name = ""] = [this.growthOf(sample), sample.labels.function_name];
      for (const byFunction of targets) {
        // A bucket that did not grow is needed too, as the lower bound of the next.
        if (!byFunction.has(name)) byFunction.set(name, new Counts());
        byFunction.get(name)!.add({ ...sample, value });
      }
    }
  }

  totalOf(names: readonly string[]): Figures {
    return this.countsOf(names).figures;
  }

  countsOf(names: readonly string[]): Counts {
    return Counts.sum(names.map((name) => this.totals.get(name)));
  }

  /** What happened in the steps that end after `time`, and all that is known from before them. */
  around(name: string, time: number): { before: Figures; since: Figures } {
    const part = (isSince: boolean): ByFunction[] =>
      [...this.steps].filter(([start]) => start + this.stepMs > time === isSince).map(([, step]) => step);
    const sum = (parts: readonly ByFunction[]): Figures => Counts.sum(parts.map((each) => each.get(name))).figures;
    return { before: sum([this.earlier, ...part(false)]), since: sum(part(true)) };
  }

  /** Oldest first. A step in which nothing was read is absent. */
  historyOf(names: readonly string[]): Step[] {
    return [...this.steps].map(([start, byFunction]) => ({
      at: new Date(start).toISOString(),
      ...Counts.sum(names.map((name) => byFunction.get(name))).figures,
    }));
  }

  private growthOf({ name, labels, value }: Sample): number {
    const series = JSON.stringify([name, labels]);
    const last = this.readings.get(series) ?? 0;
    this.readings.set(series, value);
    // A counter that fell has started again from 0.
    return value < last ? value : value - last;
  }

  private stepAt(time: number): ByFunction {
    const start = time - (time % this.stepMs);
    if (!this.steps.has(start)) this.steps.set(start, new Map());
    for (const [old, step] of [...this.steps].filter(([each]) => each <= start - STEPS * this.stepMs)) {
      for (const [name, counts] of step) this.earlier.set(name, Counts.sum([this.earlier.get(name), counts]));
      this.steps.delete(old);
    }
    return this.steps.get(start)!;
  }
}

export interface Traffic {
  readonly timeline: Timeline;
  /** Since when the totals count, in ISO 8601. */
  readonly since?: string;
  /** What is missing from them. */
  readonly warnings: readonly string[];
}
