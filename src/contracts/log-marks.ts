/** How a line of a function's log names the call that wrote it. src/adapters/python/tracing.py writes the same. */

export interface CallIds {
  readonly requestId?: string;
  /** From the call's `traceparent`. */
  readonly traceId?: string;
}

const MARK = /^\[request=(\S+)(?: trace=([0-9a-f]{32}))?\] /;
const JSON_MARK = /^\{"fissionRequestId":("(?:[^"\\]|\\.)*"),(?:"fissionTraceId":"([0-9a-f]{32})",)?/;

/** A line of JSON gets fields, so that a log store can still parse it. */
export function marked(line: string, { requestId, traceId }: CallIds): string {
  if (!line.startsWith('{"')) return `[request=${requestId}${traceId ? ` trace=${traceId}` : ""}] ${line}`;
  return `${JSON.stringify({ fissionRequestId: requestId, fissionTraceId: traceId }).slice(0, -1)},${line.slice(1)}`;
}

/** The line as the handler wrote it, and its call if it names one. */
export function unmarked(line: string): CallIds & { readonly text: string } {
  const plain = MARK.exec(line);
  if (plain) return { requestId: plain[1], traceId: plain[2], text: line.slice(plain[0].length) };
  const [mark, quoted, traceId] = JSON_MARK.exec(line) ?? [];
  if (!mark) return { text: line };
  return { requestId: quoted!.slice(1, -1).replace(/\\(.)/g, "$1"), traceId, text: `{${line.slice(mark.length)}` };
}
