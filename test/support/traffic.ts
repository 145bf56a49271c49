/** Calls `url` without pause, while `work` runs. Counts each `<status> <body>`. */
export async function callDuring(url: string, work: () => Promise<unknown>): Promise<Record<string, number>> {
  const answers: Record<string, number> = {};
  let isWorking = true;
  const caller = async (): Promise<void> => {
    while (isWorking) {
      const answer = await fetch(url).then(
        async (response) => `${response.status} ${await response.text()}`,
        (error: Error) => error.message,
      );
      answers[answer] = (answers[answer] ?? 0) + 1;
    }
  };
  await Promise.all([caller(), work().finally(() => (isWorking = false))]);
  return answers;
}
