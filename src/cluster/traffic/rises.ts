/** Whether a function has done worse in some time than before it. */
import type { Figures } from "./counts";
import { formatDuration } from "./report";

/** Smaller differences, or those among fewer calls, are mostly chance. */
const LEAST = { calls: 5, errors: 3, errorPoints: 5, latencyFactor: 1.5, latencySeconds: 0.02 };

const errorPercentOf = ({ errors, calls }: Figures): number => (calls > 0 ? (100 * errors) / calls : 0);

/** As in `errors rose from 0% to 40%`. */
export function risesOf(before: Figures, since: Figures): string[] {
  const [had, has] = [errorPercentOf(before), errorPercentOf(since)];
  const [took, takes] = [before.latency?.mean ?? Infinity, since.latency?.mean ?? 0];
  const isSlower = takes >= Math.max(LEAST.latencyFactor * took, took + LEAST.latencySeconds);
  return [
    since.errors >= LEAST.errors &&
      has - had >= LEAST.errorPoints &&
      `errors rose ${before.calls > 0 ? `from ${Math.round(had)}% ` : ""}to ${Math.round(has)}%`,
    Math.min(before.calls, since.calls) >= LEAST.calls &&
      isSlower &&
      `mean latency rose from ${formatDuration(1000 * took)} to ${formatDuration(1000 * takes)}`,
  ].filter((rise) => rise !== false);
}
