/** The Log page is one response that stays open, so it follows the log with no script. */
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import type { Response } from "express";
import { messageOf } from "../base/user-error";
import type { FissionFunction } from "../cluster/deployed/functions";
import { followLogs, type LogLine } from "../cluster/deployed/logs";
import type { Session } from "../cluster/session";
import type { Html } from "./html";
import { LINES_GO_HERE, logEnding, logLine, podHeading } from "./views/log";

/** A browser gets slow on more, and allows few open connections. */
const LIMITS = { firstLines: 200, lines: 10_000, lineCharacters: 10_000, minutes: 30 };

export async function streamLog(session: Session, fn: FissionFunction, page: Html, response: Response): Promise<void> {
  const [before, after] = page.markup.split(LINES_GO_HERE.markup);
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(`${LIMITS.minutes} minutes have passed.`), 60_000 * LIMITS.minutes);
  response.on("close", () => stop.abort());
  let [count, lastPod] = [0, ""];
  const onLine = async ({ pod, text }: LogLine): Promise<void> => {
    if (++count > LIMITS.lines) stop.abort(`${LIMITS.lines} lines are shown.`);
    if (stop.signal.aborted) return;
    if (pod !== lastPod) response.write(podHeading((lastPod = pod)).markup);
    const line = logLine(stripVTControlCharacters(text).slice(0, LIMITS.lineCharacters));
    if (!response.write(line.markup)) await once(response, "drain", { signal: stop.signal }).catch(() => {});
  };
  response.type("html").write(before);
  await followLogs(session, fn, { tail: LIMITS.firstLines, onLine }, stop.signal).catch((error) => stop.abort(error));
  clearTimeout(timer);
  response.end(logEnding(messageOf(stop.signal.reason)).markup + after);
}
