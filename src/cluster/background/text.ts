/** Dead letters and runs in words, for the command line and the console. */
import type { DeadLetter } from "../../fission/events/background";
import { maskPrivateUrls } from "../../fission/events/private-urls";
import type { StepRecord } from "./steps";

const REASONS: Readonly<Record<string, string>> = {
  http_4xx: "answered with a 4xx, which is not retried",
  "retries exhausted": "failed every attempt",
  expired: "waited too long",
};

export const reasonOf = ({ reason = "" }: DeadLetter): string =>
  Object.hasOwn(REASONS, reason) ? REASONS[reason]! : reason;

/** As the function would get it. */
export function requestOf({ envelope: { method, query, headers = {}, body = "" } }: Required<DeadLetter>): string {
  const head = [
    `${method} /${query ? `?${query}` : ""}`,
    ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`),
  ];
  return maskPrivateUrls(`${head.join("\n")}\n\n${Buffer.from(body, "base64").toString()}`);
}

export const jsonText = (value: unknown, indent?: number): string =>
  maskPrivateUrls(JSON.stringify(value ?? null, null, indent));

export function stepTitleOf({ name, parent, branch, attempt = 1 }: StepRecord): string {
  return `${parent ? `${parent}[${branch}] ` : ""}${name}${attempt > 1 ? `, attempt ${attempt}` : ""}`;
}

/** Those of a step's or a run's input, output and error that it has. */
export function partsOf({ input, output, error }: Pick<StepRecord, "input" | "output" | "error">): [string, unknown][] {
  return Object.entries({ input, output, error }).filter(([, value]) => value !== undefined);
}
