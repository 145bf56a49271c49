/** The prefix "/" leaves alone the routes that its own app declares. Any other on its host would lose its calls. */
import type { Stored } from "../../cluster/api/objects";
import type { ClaimsInput } from "../../contracts/step-inputs";
import { isRootPrefix, patternOf, type Route, routeOf, takenBy } from "../../fission/events/routes";

function shadows(root: Route & { readonly sent: string }, other: Route): boolean {
  if (!isRootPrefix(root) || root.host !== other.host) return false;
  const pattern = patternOf({ path: root.sent, isPrefix: true });
  return (
    root.methods.some((method) => other.methods.includes(method)) &&
    takenBy(other).some(({ text }) => pattern.test(text))
  );
}

export function shadowedRoutes({ routes }: ClaimsInput, strangers: readonly Stored<"HTTPTrigger">[]): string[] {
  return strangers.flatMap(({ metadata: { namespace, name }, spec }) => {
    const [other, id] = [{ ...routeOf(spec), sent: spec.prefix ?? "" }, `${namespace}/${name}`];
    // It may be one that the stack is about to adopt.
    if (routes.some((own) => own.namespace === namespace && own.name === name)) return [];
    return routes.flatMap((own) => {
      if (shadows(other, own))
        return `${own.construct}: the route ${id} has the prefix "/", and would take this one's calls. Give either a host of its own, or declare both in one app and deploy that one first.`;
      // Of two templates the older wins, so an exact path that is there keeps its calls.
      if (other.isPrefix && shadows(own, other))
        return `${own.construct}: the prefix "/" would take the calls of the route ${id}, which this app does not declare. Give it a host.`;
      return [];
    });
  });
}
