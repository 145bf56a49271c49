/** The synth has checked each rule that it knew. Those that came from Terraform are checked here. */
import { type GateRoute, isSafeKeySource } from "../../contracts/front-door";

/** Empty if there is none. */
export function mistakesOf({ auth, rateLimit }: GateRoute): string {
  const { issuer, audience, jwksUrl } = auth?.type === "jwt" ? auth : {};
  const source = jwksUrl ?? issuer;
  const { perMinute = 1, trustedProxies = 0 } = rateLimit ?? {};
  const problems = [
    // With an empty one, any would do.
    ...Object.entries({ issuer, audience }).map(
      ([name, value]) => auth?.type === "jwt" && !value && `auth.${name} is empty.`,
    ),
    source && !isSafeKeySource(source) && `"${source}" is neither an https URL nor one inside the cluster's network.`,
    !(perMinute >= 1) && `rateLimit.perMinute is ${perMinute}, and must be 1 or more.`,
    !(trustedProxies >= 0) && `rateLimit.trustedProxies is ${trustedProxies}, and must be 0 or more.`,
  ];
  return problems.filter(Boolean).join(" ");
}
