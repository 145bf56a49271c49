import { createInterface } from "node:readline/promises";
import { UserError } from "../base/user-error";
import { printable } from "./output";

/** Throws `refusal` unless the user says yes. */
export async function confirm(question: string, refusal: string, signal: AbortSignal): Promise<void> {
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const ended = new Promise<string>((resolve) => prompt.once("close", () => resolve("")));
  const answer = await Promise.race([
    prompt.question(`${printable(question)} [y/N] `, { signal }).catch(() => ""),
    ended,
  ]);
  prompt.close();
  signal.throwIfAborted();
  if (/^y(es)?$/i.test(answer.trim())) return;
  throw new UserError(`${refusal}${process.stdin.isTTY ? "" : " In a script, pass --auto-approve."}`);
}
