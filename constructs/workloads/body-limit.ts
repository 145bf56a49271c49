import type { Construct } from "constructs";
import type { Language } from "../../src/fission/code/languages";
import { fail } from "../checks/errors";
import * as is from "../checks/schemas";

const VARIABLE = "BODY_PARSER_LIMIT";

export const bodyLimitMb = is.literal(is.integer(1));

interface Props {
  readonly env?: Readonly<Record<string, string>>;
  readonly bodyLimitMb?: number;
}

/** `env`, with the variable by which Node's runtime learns of `bodyLimitMb`. */
export function withBodyLimit(
  construct: Construct,
  { env = {}, bodyLimitMb }: Props,
  language: Language | undefined,
): Record<string, string> {
  if (bodyLimitMb === undefined) return env;
  if (language && language !== "node") fail(construct, "only Node's runtime limits the body. Remove bodyLimitMb.");
  if (Object.hasOwn(env, VARIABLE))
    fail(construct, `bodyLimitMb sets ${VARIABLE}, which env has too. Keep one of them.`);
  return { ...env, [VARIABLE]: `${bodyLimitMb}mb` };
}
