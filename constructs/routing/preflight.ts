/** The first route with `cors` that matches a preflight's path answers it, whichever route has the method. */
import { isDeepStrictEqual } from "node:util";
import { mayAnswerPreflightOf } from "../../src/fission/events/routes";
import type { Release } from "../../src/fission/releases";
import type { CorsOptions } from "../http-options";
import type { ClaimedRoute } from "../scopes/claims";

function audienceOf({ cors }: ClaimedRoute): unknown {
  return [cors?.allowOrigins.toSorted(), cors?.allowCredentials ?? false];
}

function spokenFor(route: ClaimedRoute, all: readonly ClaimedRoute[], release: Release): ClaimedRoute[] {
  return all.filter((other) => other !== route && other.cors && mayAnswerPreflightOf(route, other, release));
}

/** The route's `cors`, widened to what the routes that it answers for allow to the same origins. */
export function sharedCors(
  route: ClaimedRoute,
  all: readonly ClaimedRoute[],
  release: Release,
): CorsOptions | undefined {
  if (!route.cors) return undefined;
  const alike = spokenFor(route, all, release).filter((other) =>
    isDeepStrictEqual(audienceOf(other), audienceOf(route)),
  );
  if (alike.length === 0) return route.cors;
  const union = (listOf: (each: ClaimedRoute) => readonly string[]): string[] => [
    ...new Set([route, ...alike].flatMap(listOf)),
  ];
  return {
    ...route.cors,
    allowMethods: union(({ cors, methods }) => cors?.allowMethods ?? methods) as CorsOptions["allowMethods"],
    allowHeaders: union(({ cors }) => cors?.allowHeaders ?? []),
  };
}

/** A route that this one answers for and cannot speak for, since a preflight has one list of origins. */
export function misrepresented(
  route: ClaimedRoute,
  all: readonly ClaimedRoute[],
  release: Release,
): ClaimedRoute | undefined {
  return spokenFor(route, all, release).find((other) => !isDeepStrictEqual(audienceOf(other), audienceOf(route)));
}
