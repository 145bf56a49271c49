/** What a plan does to a route's `auth` and `rateLimit`. */
import { authInWords, limitInWords, type Protection } from "../../fission/events/protection";
import type { Change } from "./change";

type Auth = Protection["auth"];

/** Another issuer, audience or Secret lets other callers in, and so does a scope less. */
function widens(before: Auth, after: Auth): boolean {
  if (!before) return false;
  if (before.type === "apiKey") return after?.type !== "apiKey" || after.secret !== before.secret;
  if (after?.type !== "jwt" || after.issuer !== before.issuer || after.audience !== before.audience) return true;
  return (before.scopes ?? []).some((scope) => !after.scopes?.includes(scope));
}

export function protectionLines(
  before: Partial<Protection> = {},
  after: Partial<Protection> = {},
): Pick<Change, "action" | "detail" | "opens">[] {
  const line = (name: string, was: string | undefined, is: string | undefined): Pick<Change, "action" | "detail">[] =>
    was === is ? [] : [{ action: "change", detail: `${name} ${was ?? "none"} → ${is ?? "none"}` }];
  const opens = widens(before.auth, after.auth) ? { opens: true as const } : {};
  return [
    ...line("auth", authInWords(before.auth), authInWords(after.auth)).map((each) => ({ ...each, ...opens })),
    ...line("rateLimit", limitInWords(before.rateLimit), limitInWords(after.rateLimit)),
  ];
}
