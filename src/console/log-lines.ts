/** What the Log page's script asks for: the lines that it has not had yet. */
import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { UserError } from "../base/user-error";
import { findFunction } from "../cluster/deployed/functions";
import { type Cursor, type LogLine, LogReader } from "../cluster/deployed/logs";
import type { Session } from "../cluster/session";
import { maskPrivateUrls } from "../fission/events/private-urls";

/** A browser gets slow on more. */
const LIMITS = { firstLines: 200, lines: 5000, lineCharacters: 10_000 };

const cursorSchema = z.record(z.string(), z.tuple([z.string(), z.number()]));

function parseCursor(text: string): Cursor {
  try {
    return cursorSchema.parse(JSON.parse(text));
  } catch {
    throw new UserError("That is no place in a log. Reload the page.");
  }
}

/** `after` is the cursor of the last answer, as JSON, and empty at first. */
export async function logLines(
  session: Session,
  name: string,
  after: string,
): Promise<{ lines: LogLine[]; cursor: Cursor }> {
  const query = { functions: [(await findFunction(session, name)).metadata.name], tail: LIMITS.firstLines };
  const reader = new LogReader(session, query, after ? parseCursor(after) : undefined);
  const lines = (await reader.read()).slice(-LIMITS.lines).map((line) => ({
    ...line,
    text: maskPrivateUrls(stripVTControlCharacters(line.text)).slice(0, LIMITS.lineCharacters),
  }));
  return { lines, cursor: reader.cursor! };
}
