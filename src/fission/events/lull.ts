/** When schedules are sure not to run. It goes by the second of the minute alone, which no time zone changes. */
import { secondsIn } from "../durations";

/** For a call to set out, and for two clocks to differ. */
const MARGIN_SECONDS = 2;

const MINUTE = Array.from({ length: 60 }, (_, second) => second);

function partsOf(cron: string): { zone: string[]; fields: string[] } {
  const words = cron.trim().split(/\s+/);
  return { zone: words.filter((word) => word.includes("TZ=")), fields: words.filter((word) => !word.includes("TZ=")) };
}

/** None for an interval. The steps are bundled without cron-parser, which would slow the start of each. */
function secondsOf(cron: string): number[] {
  const { fields } = partsOf(cron);
  if (fields[0] === "@every") return [];
  if (fields.length < 6) return [0];
  return fields[0]!.split(",").flatMap((item) => {
    const [range, step] = item.replace(/[*?]/, "0-59").split("/");
    const [first = 0, last = step ? 59 : first] = range!.split("-").map(Number);
    return MINUTE.filter((second) => second >= first && second <= last && (second - first) % Number(step ?? 1) === 0);
  });
}

/** For how many seconds after the second `start` nothing is `due`, up to `most`. Negative just after a run. */
function quietFrom(start: number, due: readonly number[], most: number): number {
  const since = due.map((second) => (start - second + 60) % 60);
  return Math.min(most, ...since.map((each) => (each < MARGIN_SECONDS ? -1 : 59 - each)));
}

/** The seconds from `now` until none of `crons` is due for `length` seconds, or else until their longest pause. */
export function lullIn(crons: readonly string[], length: number, now: Date): number {
  const quiet = (due: readonly number[], wait: number): number => quietFrom(now.getUTCSeconds() + wait, due, length);
  const all = crons.map(secondsOf);
  // One that never pauses must not cost a daily one its run.
  const rare = all.filter((due) => MINUTE.some((wait) => quiet(due, wait) === length));
  const scores = MINUTE.map((wait) => 100 * quiet(rare.flat(), wait) + quiet(all.flat(), wait));
  return scores.indexOf(Math.max(...scores));
}

/** `cron`, changed where it has to be so that it is not due for `length` seconds from `now`. */
export function withPause(cron: string, length: number, now: Date): string {
  const { zone, fields } = partsOf(cron);
  // An interval starts anew with each write.
  if (fields[0] === "@every") return secondsIn(fields[1])! < length ? `@every ${length}s` : cron;
  const start = now.getUTCSeconds();
  const due = secondsOf(cron);
  const kept = due.filter((second) => (second - start + 60) % 60 > length);
  if (kept.length === due.length || fields[0]!.startsWith("@")) return cron;
  const seconds = kept.length > 0 ? kept : [(start + length + 1) % 60];
  return [...zone, seconds.join(","), ...fields.slice(-5)].join(" ");
}
