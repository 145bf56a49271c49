/** The console's test request: from the form's fields to what the page shows. */
import { isUtf8 } from "node:buffer";
import type { IncomingMessage } from "node:http";
import { UserError } from "../base/user-error";
import { readUpTo } from "../cluster/api/http";
import { type Call, invoke } from "../cluster/components/invoke";
import type { FissionFunction } from "../cluster/deployed/functions";
import { withLogCapture } from "../cluster/deployed/logs";
import type { Session } from "../cluster/session";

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

export interface TestOutcome {
  readonly result: TestResponse | UserError;
  /** What the function printed meanwhile. Absent if that cannot be read. */
  readonly lines?: readonly string[];
}

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}

function callOf({ method, path, ...form }: TestForm): Call {
  const headers = form.headers.split(/\r?\n/).filter((line) => line.trim());
  const isTyped = headers.some((line) => /^content-type:/i.test(line));
  if (!isTyped && isJson(form.body)) headers.push("Content-Type: application/json");
  // A browser sends a text area's line breaks as CRLF.
  return { method, path, headers, body: Buffer.from(form.body.replaceAll("\r\n", "\n")) };
}

async function readResponse(response: IncomingMessage, sentAt: number): Promise<TestResponse> {
  const { bytes, truncated } = await readUpTo(response, RESPONSE_LIMIT_BYTES);
  const headers = Object.entries(response.headersDistinct);
  return {
    status: response.statusCode!,
    statusText: response.statusMessage ?? "",
    durationMs: performance.now() - sentAt,
    headers: headers.flatMap(([name, values = []]) => values.map((value) => `${name}: ${value}`)).join("\n"),
    size: bytes.length,
    truncated,
    // A cut can fall inside a character.
    text: !bytes.includes(0) && (truncated || isUtf8(bytes)) ? bytes.toString() : undefined,
  };
}

/** A call that fails comes back as a value, beside the log that may say why. */
export function sendTestRequest(session: Session, fn: FissionFunction, form: TestForm): Promise<TestOutcome> {
  return withLogCapture(session, fn.metadata.name, () =>
    invoke(session, fn, callOf(form), readResponse).catch((error: unknown) => {
      if (error instanceof UserError) return error;
      throw error;
    }),
  );
}
