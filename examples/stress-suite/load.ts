/** Loads each function in turn, prints a report, and exits with 1 unless every call got a 2xx. */
import { parseArgs } from "node:util";
import autocannon from "autocannon";

const RECORDS = Array.from({ length: 100 }, (_, id) => ({ id, name: `record ${id}`, tags: ["a", "b"] }));
const REQUESTS: Record<string, Partial<autocannon.Options>> = {
  fast: {},
  cpu: {},
  json: { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(RECORDS) },
};

interface Settings {
  readonly url: string;
  readonly calls: number;
  readonly concurrency: number;
  readonly seconds: number;
}

function readSettings(): Settings {
  const { values } = parseArgs({
    options: {
      // Never taken from the environment: loading another host must be asked for.
      url: { type: "string", default: "http://127.0.0.1:8888" },
      calls: { type: "string", default: "900" },
      concurrency: { type: "string", default: "90" },
      seconds: { type: "string", default: "60" },
    },
  });
  const count = (option: keyof typeof values, most: number): number => {
    const value = Number(values[option]);
    if (Number.isInteger(value) && value >= 1 && value <= most) return value;
    throw new Error(`--${option} is "${values[option]}". Give a whole number from 1 to ${most}.`);
  };
  if (!/^https?:\/\/./.test(values.url)) throw new Error(`--url is "${values.url}". Give the router's http(s) URL.`);
  const calls = count("calls", 100_000);
  const concurrency = Math.min(count("concurrency", 1000), calls);
  return { url: values.url.replace(/\/$/, ""), calls, concurrency, seconds: count("seconds", 600) };
}

/** Such as `503: 2, no answer: 1`. A call has no answer if its connection broke or the time ran out. */
function describeFailures(result: autocannon.Result, calls: number): string {
  const failures = Object.entries(result.statusCodeStats ?? {})
    .filter(([status]) => !status.startsWith("2"))
    .map(([status, { count }]) => `${status}: ${count}`);
  const unanswered = calls - result["2xx"] - result.non2xx;
  if (unanswered > 0) failures.push(`no answer: ${unanswered}`);
  return failures.join(", ") || "none";
}

function printRow(name: string, figures: readonly (string | number)[], failures: string): void {
  console.log(`${name.padEnd(8)}${figures.map((figure) => String(figure).padStart(10)).join("")}  ${failures}`);
}

async function main(): Promise<void> {
  const { url, calls, concurrency, seconds } = readSettings();
  console.log(`${url}: ${calls} calls per function, ${concurrency} at a time, at most ${seconds} s each, no retry`);
  printRow("function", ["ok", "p50 ms", "p90 ms", "p99 ms", "max ms"], "failures");
  for (const [name, request] of Object.entries(REQUESTS)) {
    const result = await autocannon({
      ...request,
      url: `${url}/stress/${name}`,
      connections: concurrency,
      // Unlike `amount`, this leaves `duration` in force. A failed call counts toward it and is not repeated.
      maxOverallRequests: calls,
      duration: seconds,
      timeout: seconds,
    });
    const { p50, p90, p99, max } = result.latency;
    printRow(name, [`${result["2xx"]}/${calls}`, p50, p90, p99, max], describeFailures(result, calls));
    if (result["2xx"] < calls) process.exitCode = 1;
  }
}

main().catch((error: Error) => {
  console.error(`error: ${error.message}`);
  process.exitCode = 2;
});
