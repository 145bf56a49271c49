import { unescape } from "node:querystring";
import type { TriggerSummary } from "../cluster/deployed/triggers";
import { patternOf } from "../fission/events/routes";

/** What the function would see of a path or URL that this route takes. Undefined if it does not take it. */
export function pathThrough(route: TriggerSummary, pathOrUrl: string): string | undefined {
  const { path, isPrefix = false, keepsPrefix, caller, problem } = route;
  if (!path || caller || problem || !/^(\/|https?:\/\/)/.test(pathOrUrl)) return undefined;
  const given = unescape(URL.parse(pathOrUrl, "http://router")?.pathname ?? "");
  if (!patternOf({ path, isPrefix }).test(given)) return undefined;
  if (!isPrefix) return "/";
  // The router cuts off only a literal prefix.
  return keepsPrefix || !given.startsWith(path) ? given : given.slice(path.length).replace(/^\/?/, "/");
}
