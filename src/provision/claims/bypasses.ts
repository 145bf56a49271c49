/** A route that leads straight to a function with a protected route would bring it forged claims. */
import type { Stored } from "../../cluster/api/objects";
import type { ClaimsInput } from "../../contracts/step-inputs";
import { isPrivateRoute } from "../../fission/events/private-urls";
import { protectionOf } from "../../fission/events/protection";
import { INNER_ANNOTATION, STATE_ANNOTATION } from "../../fission/labels";
import { functionsOf } from "../../fission/triggers";

type Live = Stored<"HTTPTrigger">;

const idOf = ({ metadata }: Live): string => `${metadata.namespace}/${metadata.name}`;

/** A private route that names no state may be this stack's own, from an earlier format. It is about to be replaced. */
function isDirect({ metadata: { annotations = {} }, spec }: Live): boolean {
  return !isPrivateRoute(spec) || (STATE_ANNOTATION in annotations && !(INNER_ANNOTATION in annotations));
}

/** `strangers` are the routes on the cluster that this state has not made. */
export function bypasses({ accesses }: ClaimsInput, strangers: readonly Live[]): string[] {
  return accesses.flatMap(({ construct, namespace, name, isProtected }) => {
    const here = strangers.filter(({ metadata }) => metadata.namespace === namespace);
    const leading = here.filter(({ spec }) => functionsOf(spec.functionref).includes(name));
    if (isProtected)
      return leading
        .filter(isDirect)
        .map(
          (route) =>
            `${construct}: the route ${idOf(route)} leads to "${name}" around the gate. Delete it, or have this app declare it. ` +
            "If it does, deploy that first: the other stack that has it, or this one without the new auth.",
        );
    const inners = leading.map(({ metadata }) => metadata.name);
    return here
      .filter(({ metadata }) => protectionOf(metadata)?.auth && inners.includes(protectionOf(metadata)!.inner))
      .map(
        (route) =>
          `${construct}: "${name}" has the protected route ${idOf(route)}, and this one would lead around the gate. ` +
          "Declare both in one app, or use a public route with auth or rateLimit. If that route is to lose its auth, deploy its stack first.",
      );
  });
}
