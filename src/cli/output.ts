/** Results go to stdout. Everything else goes to stderr, so that a pipe sees results only. */
import { createRequire } from "node:module";
import { styleText } from "node:util";
import type * as LogUpdate from "log-update";
import { printableLines } from "../cluster/plain-text";

export { formatTable, printable, printableLines } from "../cluster/plain-text";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "blue" | "magenta" | "cyan";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

/** Work that ends sooner than this shows no progress. */
const QUIET_MS = { terminal: 300, log: 5_000 };

/** Colours text for a terminal, unless NO_COLOR is set. FORCE_COLOR colours a pipe too. */
export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return process.env.NO_COLOR ? text : styleText(style, text, { stream });
}

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(printableLines(JSON.stringify(value, null, 2)));
}

export function note(text: string): void {
  process.stderr.write(`${printableLines(text)}\n`);
}

export function warn(text: string): void {
  process.stderr.write(`${paint("yellow", "warning:", process.stderr)} ${printableLines(text)}\n`);
}

export function printError(text: string): void {
  process.stderr.write(`${paint("red", "error:", process.stderr)} ${printableLines(text)}\n`);
}

/** Lines at the foot of stderr, which each call replaces. Undefined unless that is a terminal. */
export function liveArea(): ReturnType<typeof LogUpdate.createLogUpdate> | undefined {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === "dumb") return undefined;
  const { createLogUpdate } = createRequire(__filename)("log-update") as typeof LogUpdate;
  // Hiding the cursor would take over the signals, which `stopping.ts` needs.
  return createLogUpdate(stderr, { showCursor: true });
}

/** Shows `label` until `work` ends or calls `stop`: a spinner on a terminal, and one line elsewhere. */
export async function withProgress<T>(label: string, work: (stop: () => void) => Promise<T>): Promise<T> {
  const area = liveArea();
  let frame = 0;
  let spinner: NodeJS.Timeout | undefined;
  const draw = (): void => area?.(`${SPINNER[frame++ % SPINNER.length]} ${printableLines(label)}`);
  const delay = area
    ? setTimeout(() => (spinner = setInterval(draw, 80)), QUIET_MS.terminal)
    : setTimeout(() => note(`${label}…`), QUIET_MS.log);
  const stop = (): void => {
    clearTimeout(delay);
    clearInterval(spinner);
    area?.clear();
  };
  try {
    return await work(stop);
  } finally {
    stop();
  }
}
