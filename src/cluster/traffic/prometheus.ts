/** Traffic as Prometheus, or a server with its HTTP interface, has stored it. */
import * as z from "zod";
import { formatSize } from "../../base/bytes";
import { messageOf, UserError } from "../../base/user-error";
import { readUpTo, send } from "../api/http";
import { type Sample, SERIES } from "./counts";
import { STEPS, Timeline, type Traffic } from "./timeline";

const ANSWER_LIMIT_BYTES = 64 * 1024 * 1024;
const TIMEOUT_MS = 60_000;

/** How far back Prometheus itself looks for a series' last value. */
const LOOKBACK_SECONDS = 300;

const answerSchema = z.object({
  data: z.object({
    result: z.array(
      z.object({ metric: z.record(z.string(), z.string()), values: z.array(z.tuple([z.number(), z.string()])) }),
    ),
  }),
});

export interface HistoryQuery {
  /** May hold a user name and a password. */
  readonly url: string;
  readonly namespace: string;
  /** @default every function */
  readonly name?: string;
  readonly seconds: number;
}

async function queryRange(base: string, parameters: Record<string, string>): Promise<z.infer<typeof answerSchema>> {
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/api/v1/query_range`;
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  const failure = (problem: string): UserError => new UserError(`Prometheus at ${url.origin} ${problem}`);
  const ask = async (): Promise<{ status?: number; bytes: Buffer; truncated: boolean }> => {
    const response = await send(url.href, { timeout: TIMEOUT_MS, agent: false });
    return { status: response.statusCode, ...(await readUpTo(response, ANSWER_LIMIT_BYTES)) };
  };
  const { status, bytes, truncated } = await ask().catch((error: unknown) => {
    throw failure(`cannot be reached: ${messageOf(error)}. Check --prometheus.`);
  });
  if (truncated) throw failure(`has over ${formatSize(ANSWER_LIMIT_BYTES)} to tell. Ask for one function.`);
  try {
    return answerSchema.parse(JSON.parse(bytes.toString()));
  } catch {
    const excerpt = bytes.toString("utf8", 0, 200).replace(/\s+/g, " ").trim();
    throw failure(`gave no series, but status ${status}: ${excerpt}. Check --prometheus.`);
  }
}

/** Asks for the counters themselves. `increase` would estimate, and miss the first calls of each series. */
export async function readHistory({ url, namespace, name, seconds }: HistoryQuery): Promise<Traffic> {
  const step = Math.ceil(seconds / STEPS);
  const end = Math.ceil(Date.now() / 1000 / step) * step;
  const start = end - STEPS * step;
  const labels = Object.entries({ function_namespace: namespace, ...(name && { function_name: name }) });
  const selector = labels.map(([label, value]) => `${label}=${JSON.stringify(value)}`).join(",");

  const readings = Array.from({ length: STEPS + 1 }, (): Sample[] => []);
  for (const series of SERIES) {
    // Over the whole step, so that a pod that ended within it is counted.
    const query = `last_over_time(${series}{${selector}}[${Math.max(step, LOOKBACK_SECONDS)}s])`;
    const { data } = await queryRange(url, { query, start: `${start}`, end: `${end}`, step: `${step}` });
    for (const { metric, values } of data.result) {
      for (const [time, value] of values)
        readings[Math.round((time - start) / step)]?.push({ name: series, labels: metric, value: Number(value) });
    }
  }
  const timeline = new Timeline(1000 * step);
  const [first = [], ...later] = readings;
  timeline.startFrom(first);
  later.forEach((samples, index) => timeline.take(samples, 1000 * (start + index * step)));
  const isEmpty = readings.every((samples) => samples.length === 0);
  const doubt =
    "Prometheus has no series for this. Unless nothing was called, check that it scrapes Fission's routers and executors.";
  return { timeline, since: new Date(1000 * start).toISOString(), warnings: isEmpty ? [doubt] : [] };
}
