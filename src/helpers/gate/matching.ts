/**
 * Which routes' rules a call must pass. The router reads a path to the letter, and a web framework may not: beside an
 * open `/api`, the call `/api//Admin` goes by that route and can still reach the handler of a protected `/api/admin`.
 */
import { unescape } from "node:querystring";
import type { GateRoute } from "../../contracts/front-door";
import { patternOf } from "../../fission/events/routes";
import { Refusal } from "./refusal";

/** More than any chain of decoders undoes. */
const DECODINGS = 3;

/** With all that a framework may overlook taken out. */
function loosely(path: string): string {
  let decoded = path;
  for (let turn = 0; turn < DECODINGS; turn++) decoded = unescape(decoded);
  const segments = decoded.split(/[/\\]/).map((segment) => segment.replace(/[;?#\0].*/s, "").trim());
  return `/${segments.filter(Boolean).join("/")}`;
}

/** As the router ranks them. The higher wins. */
function rankOf({ path, isPrefix, host }: GateRoute): number {
  return 2 * (isPrefix ? path.length : Number.MAX_SAFE_INTEGER >>> 2) + Number(host !== "");
}

interface Entry {
  readonly route: GateRoute;
  readonly rank: number;
  readonly strict: RegExp;
  readonly loose: RegExp;
}

export interface Match {
  /** The one that the router has chosen. */
  readonly route: GateRoute;
  /** Those that the call may be meant for too. */
  readonly others: readonly GateRoute[];
}

export class Routes {
  private readonly entries: readonly Entry[];

  constructor(private readonly routes: readonly GateRoute[]) {
    const entries = routes.map((route) => {
      const trimmed = { ...route, path: route.path.replace(/(?<=.)\/$/, "") };
      return { route, rank: rankOf(route), strict: patternOf(route), loose: new RegExp(patternOf(trimmed), "is") };
    });
    this.entries = entries.sort((a, b) => b.rank - a.rank);
  }

  /** `url` is the path and the query as they were sent. */
  match(method: string, url: string): Match {
    const [sent = ""] = url.replace(/^https?:\/\/[^/?]*/i, "").split("?");
    const loose = loosely(sent);
    if (/\/\.\.?(\/|$)/.test(loose)) throw new Refusal(400, 'The path has a "." or ".." segment.');
    const winnerFor = (path: string): Entry | undefined =>
      this.entries.find(({ route, strict }) => route.inner && route.methods.includes(method) && strict.test(path));
    // A call that names the gate itself came by no route, even if its URL starts with a host.
    const winner = sent.startsWith("/fission-function/") ? undefined : winnerFor(unescape(sent));
    if (!winner) throw new Refusal(404, "No route takes this call.");

    // Frameworks answer a HEAD with the handler of the GET.
    const takes = ({ methods }: GateRoute): boolean =>
      methods.includes(method) || (method === "HEAD" && methods.includes("GET"));
    const narrower = this.entries.filter(
      (entry) => entry.rank >= winner.rank && takes(entry.route) && entry.loose.test(loose),
    );
    // For the router an encoded slash ends a segment, and for most frameworks it does not.
    const undivided = winnerFor(unescape(sent.replace(/%2f/gi, "%252f"))) ?? winner;
    // For a function, `/api/admin` less its prefix is the `/admin` of a route with `keepPrefix`.
    const seen = loosely(unescape(sent).slice(winner.route.path.length));
    const aliases = (winner.route.aliases ?? []).map((index) => this.routes[index]);
    const aliased = this.entries.filter(
      ({ route, loose }) => aliases.includes(route) && takes(route) && loose.test(seen),
    );
    const others = new Set([...aliased, ...narrower, undivided].filter((entry) => entry !== winner));
    return { route: winner.route, others: [...others].map(({ route }) => route) };
  }
}
