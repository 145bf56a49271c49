import type { Construct } from "constructs";
import { UserError } from "../../src/base/user-error";

export function fail(construct: Construct, message: string): never {
  throw new UserError(`${construct.node.path}: ${message}`);
}

/** Runs `work`, and puts the construct's path on any failure that the user can fix. */
export function onBehalfOf<T>(construct: Construct, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof UserError) fail(construct, error.message);
    if (error instanceof Error && "syscall" in error)
      fail(construct, `${error.message}. Make it readable, or exclude it.`);
    throw error;
  }
}
