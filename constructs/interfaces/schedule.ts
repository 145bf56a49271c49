import type { TriggerProps } from "./common";
import type { ICallable } from "./function";
import type { WarningId } from "./settings";

/** When and how a schedule calls its function. */
export interface ScheduleOptions extends TriggerProps {
  /**
   * Five cron fields, or six with the seconds first, or `"@hourly"` and its kin, or `"@every 90s"`.
   * Times are UTC unless it starts with a zone, as in `"CRON_TZ=Europe/Paris 0 9 * * 1-5"`.
   */
  readonly cron: string;
  /**
   * The request's method.
   * @default "POST"
   */
  readonly method?: "GET" | "HEAD" | "POST" | "PUT" | "DELETE";
  /**
   * The path that the function sees.
   * @default "/"
   */
  readonly subpath?: string;
  /**
   * Load the function's code this long before each tick, without calling its handler, so that the tick meets no cold
   * start. Allow more than the code takes to load, and less than the function's `idleTimeoutSeconds`.
   * @default - no warm-up
   */
  readonly warmUpSeconds?: number;
  /**
   * Warnings about this schedule that are not given.
   * @default []
   */
  readonly silenceWarnings?: readonly WarningId[];
}

/** The props of a `TimeTrigger`. */
export interface TimeTriggerProps extends ScheduleOptions {
  /** The function to call. */
  readonly function: ICallable;
}
