/** How a route is hidden from all but its gate. */
import type { Construct } from "constructs";
import type { Hiding } from "../../src/contracts/front-door";
import { PRIVATE_DOMAIN, PRIVATE_PREFIX } from "../../src/fission/events/private-urls";
import { concat, type DynamicFields } from "../../src/terraform/expression";
import { addRandomSecret } from "../../src/terraform/variables";
import { releaseOf } from "../scopes/settings";

/** With a secret host the function sees the very same request. That takes a router that prefers a route with a host. */
export function hidesByHost(scope: Construct): boolean {
  return releaseOf(scope).has("routePrecedence");
}

/** The secret stays until `purpose` changes. */
export function addHiding(scope: Construct, purpose: () => unknown): DynamicFields<Hiding> {
  const secret = addRandomSecret(scope, purpose);
  return hidesByHost(scope) ? { host: concat(secret, PRIVATE_DOMAIN) } : { prefix: concat(PRIVATE_PREFIX, secret) };
}
