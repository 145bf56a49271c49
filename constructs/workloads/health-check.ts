import type { Construct } from "constructs";
import type { Language } from "../../src/fission/code/languages";
import { HTTP_METHODS } from "../../src/fission/events/routes";
import type { HealthCheck } from "../../src/terraform/deploy/members";
import { isDynamic } from "../../src/terraform/expression";
import { type Shape, strict } from "../checks/check";
import { fail } from "../checks/errors";
import * as is from "../checks/schemas";
import type { HealthCheckOptions, VerificationOptions } from "../function-options";
import { absolutePath } from "../routing/exposure";
import { requestBody } from "./request-body";

export const verificationShape: Shape<VerificationOptions> = {
  verify: is.flag.optional(),
  healthCheck: strict<HealthCheckOptions>({
    path: absolutePath.optional(),
    method: is.oneOf(HTTP_METHODS).optional(),
    headers: is.headers.optional(),
    body: is.json.optional(),
    status: is.integer(200, 599).optional(),
  }).optional(),
};

export function healthRequest(
  construct: Construct,
  { verify, healthCheck }: VerificationOptions,
  language: Language,
): HealthCheck | undefined {
  if (!healthCheck) return undefined;
  if (verify === false) fail(construct, "healthCheck is set and verify is false. Remove one of them.");
  const { path = "/", method = healthCheck.body === undefined ? "GET" : "POST", status } = healthCheck;
  if (path === "/healthz" && (language === "python" || language === "go")) {
    fail(construct, 'the runtime answers "/healthz" itself, so that healthCheck could never fail. Use another path.');
  }
  const { body } = healthCheck;
  const { text, type } = requestBody(body);
  // As plain text where it can be, so that a change of the Environment can be tried with it.
  const known = typeof text === "string" || isDynamic(body) ? text : JSON.stringify(body);
  const given = Object.entries(healthCheck.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value] as const);
  const headers = { ...(type && { "content-type": type }), ...Object.fromEntries(given) };
  return { path, method, headers, body: known, status };
}
