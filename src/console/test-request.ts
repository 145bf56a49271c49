/** The console's test request: from the form's fields to what the page shows. */
import { isUtf8 } from "node:buffer";
import type { FissionFunction } from "../cluster/functions";
import { readUpTo } from "../cluster/http";
import { invoke } from "../cluster/invoke";
import type { Session } from "../cluster/session";
import { UserError } from "../user-error";

export const RESPONSE_LIMIT_BYTES = 1024 * 1024;

export interface TestForm {
  readonly method: string;
  readonly path: string;
  readonly headers: string;
  readonly body: string;
}

export interface TestResponse {
  readonly status: number;
  readonly statusText: string;
  readonly durationMs: number;
  readonly headers: string;
  readonly size: number;
  readonly truncated: boolean;
  /** Absent for a binary body. */
  readonly text?: string;
}

/** A failure comes back as a value, so that the page keeps what the user typed. */
export async function sendTestRequest(
  session: Session,
  fn: FissionFunction,
  form: TestForm,
): Promise<TestResponse | UserError> {
  const call = {
    method: form.method,
    path: form.path,
    headers: form.headers.split(/\r?\n/).filter((line) => line.trim()),
    // A browser sends a text area's line breaks as CRLF.
    body: Buffer.from(form.body.replaceAll("\r\n", "\n")),
  };
  try {
    return await invoke(session, fn, call, async (response, sentAt) => {
      const { bytes, truncated } = await readUpTo(response, RESPONSE_LIMIT_BYTES);
      return {
        status: response.statusCode!,
        statusText: response.statusMessage ?? "",
        durationMs: performance.now() - sentAt,
        headers: Object.entries(response.headers)
          .map(([name, value]) => `${name}: ${String(value)}`)
          .join("\n"),
        size: bytes.length,
        truncated,
        // A cut can fall inside a character.
        text: !bytes.includes(0) && (truncated || isUtf8(bytes)) ? bytes.toString() : undefined,
      };
    });
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}
