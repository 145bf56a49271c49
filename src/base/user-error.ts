/** A failure that the user can fix. Its message gives the cause and the fix, so it needs no stack trace. */
export class UserError extends Error {
  override readonly name: string = "UserError";
}

/** Node reports a failure on several addresses with a code and no message. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.message || ((error as NodeJS.ErrnoException).code ?? error.name);
}
