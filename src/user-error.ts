/** A failure that the user can fix. Its message gives the cause and the fix, so it needs no stack trace. */
export class UserError extends Error {
  override readonly name: string = "UserError";
}
