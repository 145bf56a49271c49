/** When schedules are sure not to run. It goes by the second of the minute alone, which no time zone changes. */

/** For a call to set out, and for two clocks to differ. */
const MARGIN_SECONDS = 2;

/** Undefined for an interval, and for a schedule that runs several times in a minute. */
function secondOf(cron: string): number | undefined {
  const fields = cron
    .trim()
    .split(/\s+/)
    .filter((field) => !field.includes("TZ="));
  if (fields[0] === "@every") return undefined;
  if (fields.length < 6) return 0;
  return /^\d+$/.test(fields[0]!) ? Number(fields[0]) : undefined;
}

/** The seconds from `now` until none of `crons` is due for `length` seconds. 0 if that never happens. */
export function lullIn(crons: readonly string[], length: number, now: Date): number {
  const due = crons.flatMap((cron) => secondOf(cron) ?? []);
  const isFree = (wait: number): boolean =>
    due.every((second) => {
      const since = (now.getUTCSeconds() + wait - second + 60) % 60;
      return since >= MARGIN_SECONDS && since + length < 60;
    });
  return Array.from({ length: 60 }, (_, wait) => wait).find(isFree) ?? 0;
}
