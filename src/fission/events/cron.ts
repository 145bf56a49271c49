/** Fission's cron dialect (robfig/cron v3), on top of cron-parser, which accepts more. */
import { createRequire } from "node:module";
import type * as CronParser from "cron-parser";
import { secondsIn } from "../durations";

/** Loaded on first use, so that apps with no schedule do not pay for it. */
export const cronParser = (): typeof CronParser.CronExpressionParser =>
  (createRequire(__filename)("cron-parser") as typeof CronParser).CronExpressionParser;

const DESCRIPTORS: Readonly<Record<string, string>> = {
  "@yearly": "0 0 1 1 *",
  "@annually": "0 0 1 1 *",
  "@monthly": "0 0 1 * *",
  "@weekly": "0 0 * * 0",
  "@daily": "0 0 * * *",
  "@midnight": "0 0 * * *",
  "@hourly": "0 * * * *",
};
const FIELD_NAMES = ["second", "minute", "hour", "dayOfMonth", "month", "dayOfWeek"] as const;
const VALUE = String.raw`(\d+|[a-z]{3})`;
const FIELD_ITEM = new RegExp(String.raw`^([*?]|${VALUE}(-${VALUE})?)(/\d+)?$`, "i");

type Schedule = (after: Date) => Date;

function interval(duration: string): Schedule {
  const seconds = secondsIn(duration);
  if (seconds === undefined)
    throw new Error(`"${duration}" is not a duration such as 90s, 5m or 1h30m (there is no unit for days)`);
  if (seconds < 1) throw new Error("the shortest interval is 1s");
  return (after) => new Date((Math.floor(after.getTime() / 1000) + Math.floor(seconds)) * 1000);
}

/** Fission lets the items of a list overlap, as in `0-10,5`, and cron-parser does not. */
function mergeItems(field: string, index: number): string {
  const name = FIELD_NAMES[index] ?? "second";
  const values = field.split(",").flatMap((item): (number | string)[] => {
    const alone = FIELD_NAMES.map((other) => (other === name ? item : "*")).join(" ");
    return cronParser().parse(alone).fields[name].values;
  });
  return [...new Set(values)].join(",");
}

function calendar(expression: string): string {
  const fields = expression.split(/\s+/);
  if (fields.length < 5 || fields.length > 6) {
    throw new Error(`it has ${fields.length} fields, and Fission takes 5, or 6 with the seconds first`);
  }
  const foreign = fields.flatMap((field) => field.split(",")).find((item) => !FIELD_ITEM.test(item));
  if (foreign !== undefined) throw new Error(`Fission does not understand "${foreign}" (it has no L, W, H or #)`);
  if (/(^|[,-])0*7\b/.test(fields.at(-1) ?? "")) throw new Error("weekdays run from 0 to 6, so write Sunday as 0");
  const sixFields = (fields.length === 5 ? ["0", ...fields] : fields).map((field) => field.replaceAll("?", "*"));
  return sixFields.map((field, index) => (field.includes(",") ? mergeItems(field, index) : field)).join(" ");
}

/** `fields` has six, as cron-parser takes them. */
export function parseCron(cron: string): { zone?: string } & ({ fields: string } | { every: string }) {
  const [, zone, expression = ""] = /^(?:(?:CRON_)?TZ=(\S+) +)?(.*)$/s.exec(cron) ?? [];
  if (zone) new Intl.DateTimeFormat("en", { timeZone: zone });
  if (expression.startsWith("@every ")) return { zone, every: expression.slice("@every ".length) };
  const fields = expression.startsWith("@") ? DESCRIPTORS[expression] : expression.trim();
  if (fields === undefined)
    throw new Error(`the descriptors are ${Object.keys(DESCRIPTORS).join(", ")} and @every <duration>`);
  return { zone, fields: calendar(fields) };
}

function schedule(cron: string): Schedule {
  const parsed = parseCron(cron);
  if ("every" in parsed) return interval(parsed.every);
  const { fields, zone: tz = "UTC" } = parsed;
  return (currentDate) => cronParser().parse(fields, { currentDate, tz }).next().toDate();
}

/** Why Fission would never fire `cron`, if it would not. */
export function cronProblem(cron: string): string | undefined {
  try {
    nextFiring(cron, new Date());
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

export function nextFiring(cron: string, after: Date): Date {
  return schedule(cron)(after);
}
