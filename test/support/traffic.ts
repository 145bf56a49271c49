import { setTimeout as sleep } from "node:timers/promises";

/** Leaves the machine to the deploy, and still keeps every connection busy. */
const PAUSE_MS = 20;

/** Calls `url` over and over while `work` runs. Counts each `<status> <body>`. */
export async function callDuring(
  url: string,
  work: () => Promise<unknown>,
  request?: RequestInit,
): Promise<Record<string, number>> {
  const answers: Record<string, number> = {};
  let isWorking = true;
  const caller = async (): Promise<void> => {
    while (isWorking) {
      const answer = await fetch(url, request).then(
        async (response) => `${response.status} ${await response.text()}`,
        (error: Error) => error.message,
      );
      answers[answer] = (answers[answer] ?? 0) + 1;
      await sleep(PAUSE_MS);
    }
  };
  await Promise.all([caller(), work().finally(() => (isWorking = false))]);
  return answers;
}

/** The different answers that all of `urls` gave to a POST, which no proxy repeats, while `work` ran. */
export async function answersDuring(urls: readonly string[], work: () => Promise<unknown>): Promise<string[]> {
  const working = work();
  const counts = await Promise.all(urls.map((url) => callDuring(url, () => working, { method: "POST", body: "x" })));
  return [...new Set(counts.flatMap(Object.keys))].sort();
}
