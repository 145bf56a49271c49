/** What ends a command early: a signal, or a reader that leaves. This process takes its children with it. */
import { messageOf, UserError } from "../base/user-error";
import { EXIT } from "./exit-codes";
import { note, printError } from "./output";

/** One Ctrl-C can arrive twice: from the terminal, and passed on by `npx`. */
const SAME_PRESS_MS = 1_000;

const exitAtOnce = (): void => process.exit();
let onOutputLost = exitAtOnce;

/** A reader such as `head` may leave early. That is no failure, and hides none. */
export function watchOutput(): void {
  let hasFailed = false;
  process.stderr.on("error", () => {});
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && !hasFailed) {
      hasFailed = true;
      printError(`Cannot write the output: ${messageOf(error)}`);
      process.exitCode ||= EXIT.failed;
    }
    onOutputLost();
  });
}

/**
 * For work that must not be killed, as Terraform must not before it has saved its state. Whatever would have ended
 * this process aborts `signal` instead, and only a second Ctrl-C ends it at once.
 */
export async function stoppingGently<T>(
  withoutReader: "go on" | "stop",
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const stopping = new AbortController();
  let pressedAt: number | undefined;
  const stop = (): void => stopping.abort(new UserError("Interrupted."));
  const onPress = (): void => {
    if (pressedAt === undefined) note("Stopping. Ctrl-C again does not wait for Terraform to save its state.");
    pressedAt ??= performance.now();
    if (performance.now() - pressedAt > SAME_PRESS_MS) process.exit(EXIT.failed);
    stop();
  };
  const onCrash = (error: unknown): void => {
    printError(messageOf(error));
    process.exitCode = EXIT.failed;
    stop();
  };
  const listeners = Object.entries({ SIGINT: onPress, SIGTERM: stop, SIGHUP: stop, uncaughtException: onCrash });
  for (const [event, listener] of listeners) process.on(event, listener);
  onOutputLost = withoutReader === "stop" ? stop : () => {};
  try {
    return await work(stopping.signal);
  } finally {
    onOutputLost = exitAtOnce;
    // A signal that is repeated while this process winds up must not change how it ends.
    if (!stopping.signal.aborted) for (const [event, listener] of listeners) process.off(event, listener);
  }
}
