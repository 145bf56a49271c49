/** A route's path as Fission is sent it. */
import { ROOT_PATH, rootPrefix } from "../../src/fission/events/root";
import { isRootPrefix, RESERVED, takenBy } from "../../src/fission/events/routes";
import { isDynamic, isToken } from "../../src/terraform/expression";
import { isLetGo } from "../../src/terraform/letting-go";
import { fail } from "../checks/errors";
import { releaseOf } from "../scopes/settings";
import { type DeclaredRoute, neighboursOf, routedMethodsOf } from "./declared-routes";

/** The routes whose requests `root` has to leave alone. */
function exceptionsTo(root: DeclaredRoute): DeclaredRoute[] {
  const hostWins = releaseOf(root.trigger).has("routePrecedence");
  const methods = routedMethodsOf(root);
  const hostsMeet = ({ host }: DeclaredRoute): boolean =>
    host === root.host || host === "" || (root.host === "" ? !hostWins : isDynamic([host, root.host]));
  return neighboursOf(root).filter(
    (other) =>
      !isRootPrefix(other) &&
      (other.trigger.enabled !== false || isLetGo(other.trigger)) &&
      hostsMeet(other) &&
      routedMethodsOf(other).some((method) => isToken(method) || methods.includes(method)),
  );
}

function rootPrefixOf(root: DeclaredRoute): string {
  const taken = exceptionsTo(root).flatMap((other) => {
    const paths = isToken(other.path) ? [] : takenBy(other);
    if (paths.length > 0 && !paths.some(({ text, isStart }) => isStart && text === "/")) return paths;
    fail(
      root.trigger,
      `the prefix "/" would take the calls of ${other.trigger.node.path}, since the synth cannot tell how its path starts. Start that path with a fixed word, or give each route a host of its own.`,
    );
  });
  return rootPrefix([...RESERVED, ...taken]);
}

/** Fission's validation reads both paths, so the unused one is sent empty. Ask at synth. */
export function pathSpec(route: DeclaredRoute, { isAlone = false } = {}): { relativeurl: string; prefix: string } {
  const { path, isPrefix } = route;
  if (!isPrefix) return { relativeurl: path === "/" ? ROOT_PATH : path, prefix: "" };
  return { relativeurl: "", prefix: path !== "/" ? path : isAlone ? rootPrefix() : rootPrefixOf(route) };
}
