/** What paths Fission's router accepts, and which requests a route claims. */
import type { Release } from "../releases";
import { PRIVATE_PREFIX } from "./private-urls";
import { isRootTemplate, type Taken } from "./root";

export const HTTP_METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "CONNECT", "OPTIONS", "TRACE"] as const;

const ROUTER_PATHS = ["/router-healthz", "/readyz", "/_version", "/auth/login"];
/** What the root must leave alone. The router tries its own paths last, so its probes would fail. */
export const RESERVED: readonly Taken[] = [
  ...ROUTER_PATHS.map((text) => ({ text, isStart: false })),
  ...[PRIVATE_PREFIX, "/fission-function/"].map((text) => ({ text, isStart: true })),
];
/** `{name}` or `{name:pattern}`, where the pattern may hold counts such as `{2,3}`. */
const VARIABLE = /\{([^{}:]*)(?::((?:[^{}]|\{[^{}]*\})*))?\}/g;

function isTemplate(path: string): boolean {
  return path.includes("{");
}

function templateSource(template: string, group: (name: string) => string): string {
  const quote = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  let source = "";
  let end = 0;
  for (const { 0: whole, 1: name = "", 2: pattern = "[^/]+", index } of template.matchAll(VARIABLE)) {
    source += `${quote(template.slice(end, index))}(${group(name)}${pattern})`;
    end = index + whole.length;
  }
  return source + quote(template.slice(end));
}

/** Matches a whole decoded path, with a named group for each variable. */
export function compileTemplate(template: string): RegExp {
  return new RegExp(`^${templateSource(template, (name) => `?<${name}>`)}$`);
}

/** The same for all the paths that a route takes. */
export function patternOf({ path, isPrefix }: Pick<Route, "path" | "isPrefix">): RegExp {
  const whole = compileTemplate(path);
  if (!isPrefix) return whole;
  const start = whole.source.slice(0, -"$".length);
  return new RegExp(path.endsWith("/") ? start : `${start}(?:/|$)`);
}

function templateProblem(path: string): string | undefined {
  if (/[{}]/.test(path.replace(VARIABLE, ""))) return "has an unmatched brace. Write a variable as {name}";
  const variables = [...path.matchAll(VARIABLE)];
  const badName = variables.find(([, name = ""]) => !/^[A-Za-z_]\w*$/.test(name));
  if (badName) return `has the variable ${badName[0]}. Name it with letters, digits and _ only`;
  if (variables.some(([, , pattern = ""]) => /\((?!\?:)|\\[1-9]/.test(pattern.replace(/\\[^1-9]|\[[^\]]*\]/g, "")))) {
    return "has a pattern with a capture, a look-around or a back-reference. Write each group as (?:...)";
  }
  try {
    compileTemplate(path);
    return undefined;
  } catch (error) {
    return `is not a valid template (${(error as Error).message}). Give each variable its own name and a valid pattern`;
  }
}

/** Why the router would not serve `path`, with the fix. */
export function pathProblem(path: string): string | undefined {
  const outline = path.replace(VARIABLE, "x");
  if (!path.startsWith("/")) return `must start with a slash, as in "/${path}"`;
  if (/[?#]/.test(outline)) return "cannot hold a query or a fragment. Read the query in the function";
  if (/\/\.\.?(\/|$)|\/\//.test(outline)) return 'has an empty, "." or ".." segment. Remove it';
  if (ROUTER_PATHS.includes(path) || path.startsWith("/fission-function/")) {
    return "belongs to Fission's router. Choose another path";
  }
  return templateProblem(path);
}

export interface Route {
  readonly host: string;
  readonly path: string;
  readonly isPrefix: boolean;
  readonly methods: readonly string[];
}

/** The part of an HTTPTrigger's spec that says where it answers. */
export interface RouteFields {
  readonly relativeurl?: string;
  readonly prefix?: string;
  readonly host?: string;
  readonly method?: string;
  readonly methods?: readonly string[];
  readonly createingress?: boolean;
  readonly ingressconfig?: { readonly host?: string; readonly tls?: string };
  readonly routeConfig?: { readonly hostnames?: readonly string[]; readonly tls?: string };
}

/** The requests that a stored trigger claims. Old releases admit a path with no leading slash, and a single `method`. */
export function routeOf(spec: RouteFields): Route {
  const methods = [...new Set([...(spec.methods ?? []), spec.method ?? ""])].filter(Boolean);
  const sent = (spec.prefix || spec.relativeurl || "").replace(/^\/?/, "/");
  return { host: spec.host ?? "", path: isRootTemplate(sent) ? "/" : sent, isPrefix: Boolean(spec.prefix), methods };
}

/** A path as it stands in a URL. A variable stays as `{name}`, for the caller to fill in. */
export function urlPath(path: string): string {
  // `$` is encoded so that Terraform never sees `${`.
  const encode = (text: string): string => encodeURI(text).replaceAll("$", "%24");
  const variableOrText = new RegExp(`${VARIABLE.source}|[^{]+`, "g");
  return path.replace(variableOrText, (text, name?: string) => (name ? `{${name}}` : encode(text)));
}

/** Where callers reach a route: at the host of its Ingress or Gateway, else at its own, else at the router's. */
export function routeUrl(spec: RouteFields, routerUrl: string, path: string = urlPath(routeOf(spec).path)): string {
  const ingress = spec.createingress ? spec.ingressconfig : undefined;
  // Only an Ingress or a Gateway has a port of its own.
  const [port = ""] = ingress || spec.routeConfig ? [] : (/(?<=^\w+:\/\/[^/]*):\d+(?=\/|$)/.exec(routerUrl) ?? []);
  const hosts = [ingress?.host, ...(spec.routeConfig?.hostnames ?? []), spec.host && spec.host + port];
  const host = hosts.find((name) => name && !name.startsWith("*"));
  const scheme = ingress?.tls || spec.routeConfig?.tls || routerUrl.startsWith("https:") ? "https" : "http";
  return (host ? `${scheme}://${host}` : routerUrl.replace(/\/+$/, "")) + path;
}

function segmentsOf(template: string): string[] {
  const variables = template.match(VARIABLE) ?? [];
  const outline = template.replace(VARIABLE, "{}");
  return outline.split("/").map((segment) => segment.replace(/\{\}/g, () => variables.shift() ?? ""));
}

function segmentsMeet(a: string, b: string): boolean {
  if (!isTemplate(a)) return compileTemplate(b).test(a);
  if (!isTemplate(b)) return compileTemplate(a).test(b);
  // Whether two different patterns share a match is not worked out: they pass.
  const isOpen = (segment: string): boolean => /^\{\w+\}$/.test(segment);
  return isOpen(a) || isOpen(b) || templateSource(a, () => "") === templateSource(b, () => "");
}

function fixedStart(path: string): string {
  return isTemplate(path) ? path.slice(0, path.indexOf("{")) : path;
}

export function isRootPrefix({ path, isPrefix }: Route): boolean {
  return isPrefix && path === "/";
}

/** The paths that the root leaves to a route. For one with a variable, all that start as it does. */
export function takenBy({ path, isPrefix }: Route): Taken[] {
  if (isTemplate(path) || (isPrefix && path.endsWith("/"))) return [{ text: fixedStart(path), isStart: true }];
  return [{ text: path, isStart: false }, ...(isPrefix ? [{ text: `${path}/`, isStart: true }] : [])];
}

function pathsMeet(a: string, b: string): boolean {
  if (!isTemplate(a) && !isTemplate(b)) return a === b;
  if (!a.startsWith(fixedStart(b)) && !b.startsWith(fixedStart(a))) return false;
  if (!isTemplate(a) || !isTemplate(b)) return segmentsMeet(a, b);
  const [left, right] = [segmentsOf(a), segmentsOf(b)];
  return left.length === right.length && left.every((segment, index) => segmentsMeet(segment, right[index] ?? ""));
}

function covers(prefix: Route, other: Route): boolean {
  return prefix.isPrefix && other.path.startsWith(prefix.path.endsWith("/") ? prefix.path : `${prefix.path}/`);
}

/**
 * Whether some request matches both routes with no rule to say which one wins.
 * From 1.26 a host beats none, a path beats a prefix and a longer prefix a shorter one. Before that nothing does.
 * The prefix "/" gives way on every release.
 */
export function routesConflict(a: Route, b: Route, release: Release): boolean {
  if (isRootPrefix(a) !== isRootPrefix(b)) return false;
  const sameRank = a.host === b.host && a.isPrefix === b.isPrefix;
  const samePath = pathsMeet(a.path, b.path);
  if (!samePath && !covers(a, b) && !covers(b, a)) return false;
  if (!a.methods.some((method) => b.methods.includes(method))) return false;
  if (release.has("routePrecedence")) return sameRank && samePath;
  return a.host === b.host || a.host === "" || b.host === "";
}

/** Whether the router may give `route` a preflight that is meant for `other`. It goes by the path alone. */
export function mayAnswerPreflightOf(route: Route, other: Route, release: Release): boolean {
  const asPreflight = (each: Route): Route => ({ ...each, methods: ["OPTIONS"] });
  const [a, b] = [asPreflight(route), asPreflight(other)];
  if (routesConflict(a, b, release)) return true;
  const hostsMeet = a.host === b.host || a.host === "" || b.host === "";
  const overlaps = hostsMeet && (pathsMeet(a.path, b.path) || covers(a, b) || covers(b, a));
  const rank = Number(a.host !== "") - Number(b.host !== "") || Number(b.isPrefix) - Number(a.isPrefix);
  return overlaps && (rank || a.path.length - b.path.length) > 0;
}
