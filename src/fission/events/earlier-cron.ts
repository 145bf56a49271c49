import { cronParser, parseCron } from "./cron";

export const DAY_SECONDS = 86_400;

/** Cron cannot name a month's last day. */
const LAST_DAYS = [28, 29, 30, 31];

function listOf(values: readonly number[], count: number): string {
  const distinct = [...new Set(values)].sort((a, b) => a - b);
  return distinct.length === count ? "*" : distinct.join(",");
}

/**
 * A schedule that fires `seconds`, which are less than a day, before each time that `cron` does. Where one expression
 * cannot say just that, it fires at other times too. Undefined for `@every`, which counts from when Fission read it.
 */
export function earlierCron(cron: string, seconds: number): string | undefined {
  const parsed = parseCron(cron);
  if ("every" in parsed) return undefined;
  const { second, minute, hour, dayOfMonth, month, dayOfWeek } = cronParser().parse(parsed.fields).fields;
  const times = hour.values.flatMap((h) =>
    minute.values.flatMap((m) => second.values.map((s) => 3600 * h + 60 * m + s - seconds)),
  );
  const ofDay = times.map((time) => (time + DAY_SECONDS) % DAY_SECONDS);
  const clock = [
    listOf(
      ofDay.map((time) => time % 60),
      60,
    ),
    listOf(
      ofDay.map((time) => Math.floor(time / 60) % 60),
      60,
    ),
    listOf(
      ofDay.map((time) => Math.floor(time / 3600)),
      24,
    ),
  ];

  let date = parsed.fields.split(" ").slice(3);
  if (times[0]! < 0) {
    const [days, months] = [dayOfMonth.values as number[], month.values];
    const weekdays = (dayOfWeek.values as number[]).map((day) => day % 7);
    const withSameDay = (before: number[], same: readonly number[]): number[] =>
      times.at(-1)! < 0 ? before : [...before, ...same];
    const monthsBefore = months.flatMap((each) => {
      const previous = ((each + 10) % 12) + 1;
      const hasFirst = days.includes(1) || date[2] !== "*";
      const hasLater = days.some((day) => day > 1) || date[2] !== "*";
      return [...(hasFirst ? [previous] : []), ...(hasLater ? [each] : [])];
    });
    // With both kinds of day given, either is enough, and with one `*` the other decides. So each stays as it was.
    const unlessAny = (index: number, values: number[]): string =>
      date[index] === "*" ? "*" : listOf(values, Infinity);
    date = [
      unlessAny(
        0,
        withSameDay(
          days.flatMap((day) => (day > 1 ? day - 1 : LAST_DAYS)),
          days,
        ),
      ),
      listOf(withSameDay(monthsBefore, months), 12),
      unlessAny(
        2,
        withSameDay(
          weekdays.map((day) => (day + 6) % 7),
          weekdays,
        ),
      ),
    ];
  }
  return [...(parsed.zone ? [`CRON_TZ=${parsed.zone}`] : []), ...clock, ...date].join(" ");
}
