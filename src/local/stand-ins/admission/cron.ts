/** What robfig/cron parses. The library has its own, stricter judge, and the tests hold the two against each other. */

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const WEEKDAYS = "sun mon tue wed thu fri sat".split(" ");

type Bounds = readonly [min: number, max: number, names?: readonly string[]];

/** From the seconds on. */
const FIELDS: readonly Bounds[] = [
  [0, 59],
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12, MONTHS],
  [0, 6, WEEKDAYS],
];

const DESCRIPTOR = /^@(yearly|annually|monthly|weekly|daily|midnight|hourly)$/;
const INTERVAL = /^@every [-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h))+)$/;

function isRange(item: string, [min, max, names = []]: Bounds): boolean {
  const [, from, to = from, step = "1"] = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(item) ?? ["", "none"];
  const valueOf = (word: string | undefined, open: number): number => {
    if (word === undefined) return open;
    const index = names.indexOf(word.toLowerCase());
    return index >= 0 ? min + index : /^\d+$/.test(word) ? Number(word) : NaN;
  };
  const [start, end] = [valueOf(from, min), valueOf(to, max)];
  return min <= start && start <= end && end <= max && Number(step) > 0;
}

export function isCron(text: string): boolean {
  const [, zone = "UTC", schedule = ""] = /^(?:(?:CRON_)?TZ=(\S*) \s*)?(.*)$/s.exec(text)!;
  try {
    new Intl.DateTimeFormat("en", { timeZone: zone || "UTC" });
  } catch {
    return false;
  }
  if (schedule.startsWith("@")) return DESCRIPTOR.test(schedule) || INTERVAL.test(schedule);
  const given = schedule.trim().split(/\s+/);
  const fields = given.length === 5 ? ["0", ...given] : given;
  const isValid = (field: string, index: number): boolean =>
    field.split(",").every((item) => item === "" || isRange(item, FIELDS[index]!));
  return fields.length === FIELDS.length && fields.every(isValid);
}
