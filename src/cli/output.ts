/** Results go to stdout. Everything else goes to stderr, so that a pipe sees results only. */
import { styleText } from "node:util";
import { printableLines } from "../cluster/plain-text";

export { formatTable, printable, printableLines } from "../cluster/plain-text";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "blue" | "magenta" | "cyan";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const CLEAR_LINE = "\r\x1b[K";

/** Work that ends sooner than this shows no progress. */
const QUIET_MS = { terminal: 300, log: 5_000 };

/** Colours text for a terminal, unless NO_COLOR is set. FORCE_COLOR colours a pipe too. */
export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const wanted = FORCE_COLOR ? FORCE_COLOR !== "0" : stream.isTTY && TERM !== "dumb";
  return wanted && !NO_COLOR ? styleText(style, text, { validateStream: false }) : text;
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

/** Shows `label` until `work` ends or calls `stop`: a spinner on a terminal, and one line elsewhere. */
export async function withProgress<T>(label: string, work: (stop: () => void) => Promise<T>): Promise<T> {
  const { stderr } = process;
  let frame = 0;
  let spinner: NodeJS.Timeout | undefined;
  const draw = (): void => {
    const line = `${SPINNER[frame++ % SPINNER.length]} ${printableLines(label)}`;
    stderr.write(CLEAR_LINE + line.slice(0, (stderr.columns || 80) - 1));
  };
  const delay =
    stderr.isTTY && process.env.TERM !== "dumb"
      ? setTimeout(() => (spinner = setInterval(draw, 80)), QUIET_MS.terminal)
      : setTimeout(() => note(`${label}…`), QUIET_MS.log);
  const stop = (): void => {
    clearTimeout(delay);
    clearInterval(spinner);
    if (frame > 0) stderr.write(CLEAR_LINE);
    frame = 0;
  };
  try {
    return await work(stop);
  } finally {
    stop();
  }
}
