import { setTimeout as sleep } from "node:timers/promises";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 500;

/** Asks until the answer is truthy, and gives that. Undefined once `seconds` have passed. `news` ends a pause. */
export async function until<T>(
  seconds: number,
  ask: () => Promise<T | false | undefined>,
  news?: AbortSignal,
): Promise<T | undefined> {
  const deadline = Date.now() + 1000 * seconds;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(1.5 * pause, LONGEST_PAUSE_MS)) {
    const signal = news?.aborted ? undefined : news;
    const answer = await ask();
    if (answer) return answer;
    if (Date.now() >= deadline) return undefined;
    await sleep(pause, undefined, { signal }).catch(() => {});
  }
}
