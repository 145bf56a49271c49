/** Judges one step of a gradual rollout by the calls that the new code has had in it. */

/** With fewer, a step is drawn out, and then passes with a note. */
export const FEWEST_CALLS = 10;

/** A step does not end early for fewer. */
const FEWEST_FAILURES = 5;

export interface Tally {
  readonly calls: number;
  readonly failures: number;
  readonly seconds: number;
}

export interface Limits {
  readonly stepSeconds: number;
  readonly maxErrorPercent: number;
  /** The router counts a call only once it has ended, so code that hangs shows no sooner than this. */
  readonly timeoutSeconds: number;
}

/** Undefined while the step goes on. */
export function verdictOf(
  { calls, failures, seconds }: Tally,
  limits: Limits,
): "pass" | "fail" | "too few" | undefined {
  const { stepSeconds, maxErrorPercent, timeoutSeconds } = limits;
  const isFailing = 100 * failures > maxErrorPercent * calls;
  if (isFailing && failures >= FEWEST_FAILURES) return "fail";
  if (seconds < stepSeconds + (calls < FEWEST_CALLS ? timeoutSeconds : 0)) return undefined;
  if (isFailing) return "fail";
  return calls < FEWEST_CALLS ? "too few" : "pass";
}
