import type { Construct } from "constructs";
import { resolveEntrypoint } from "../../src/archive/entrypoint";
import type { Entry, LocalCode } from "../../src/archive/local-code";
import type { Reader } from "../../src/archive/reader";
import type { Language } from "../../src/fission/code/languages";
import { isToken } from "../../src/terraform/expression";
import { fail, onBehalfOf } from "../checks/errors";

export type FunctionEntry = Entry & { readonly language: Language };

/** What `user` runs of a Package's code: the entrypoint checked if given, else worked out. */
export function entryOf(user: Construct, reader: Reader, code: LocalCode | undefined, given?: string): FunctionEntry {
  const { language = "other" } = code?.conventions ?? reader.conventions ?? {};
  if (reader.takesOneFile && given !== undefined) fail(user, "this runtime ignores entrypoint. Remove it.");
  if (code && !isToken(given)) return { language, ...onBehalfOf(user, () => code.enter(given)) };
  const entrypoint = isToken(given) ? given : onBehalfOf(user, () => resolveEntrypoint(reader, undefined, given));
  return { language, entrypoint, functionName: entrypoint };
}
