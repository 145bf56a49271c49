import type { Construct } from "constructs";
import { isToken } from "../../src/terraform/expression";
import type { RouteOptions } from "../http-options";
import { settingsOf } from "../scopes/settings";

/** A route's props under `configure`'s `routePrefix` and `host`. */
export function staged<Props extends RouteOptions>(route: Construct, props: Props): Props {
  const { routePrefix = "", host } = settingsOf(route);
  // Without its slash a path is left as it is, for the check that names that mistake.
  const under = (path?: string): string | undefined => {
    if (path === "/" && routePrefix) return routePrefix;
    return path && (path.startsWith("/") || isToken(path)) ? routePrefix + path : path;
  };
  return { ...props, path: under(props.path), prefix: under(props.prefix), host: props.host ?? host };
}
