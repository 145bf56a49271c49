/**
 * Before a site moves, both its versions get a keeper, since for a while the pods of each get the other's requests.
 * The site's Function owns each keeper's route, and that owns the keeper and its code. So Kubernetes removes them.
 */
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../base/user-error";
import { until } from "../../base/waiting";
import type { Cluster } from "../../cluster/api/client";
import type { Stored } from "../../cluster/api/objects";
import type { LiveFission } from "../../cluster/components/live-fission";
import { isUsable } from "../../cluster/deployed/builds";
import type { FissionPackage } from "../../cluster/deployed/functions";
import { KEEPER_HOST, KEEPER_PLACES, keeperPrefix, SITE_ENTRYPOINT } from "../../contracts/sites";
import { entrypointOf } from "../../fission/code/adapted-entrypoints";
import { KEPT_CODE_ANNOTATION, LABELS, SERVED_ANNOTATION } from "../../fission/labels";
import { shorten } from "../../fission/names";
import { keepCode, keptNameOf, ownerReference } from "../releases/kept-code";
import { POD_SECONDS } from "../serving/environments";
import { ROUTER_LAG_MS } from "../serving/routes";

type Fn = Stored<"Function">;
type Route = Stored<"HTTPTrigger">;

const codeOf = ({ metadata }: Route): string | undefined => metadata.annotations?.[KEPT_CODE_ANNOTATION];
/** Zero if its version has never been seen to serve, as that of a failed deploy. */
const turnOf = ({ metadata }: Route): number => Number(metadata.annotations?.[SERVED_ANNOTATION] ?? 0);

class Keepers {
  private routes: Route[] = [];
  private readonly labels: Record<string, string>;

  constructor(
    private readonly cluster: Cluster,
    private readonly site: Fn,
  ) {
    this.labels = { [LABELS.keeperOf]: site.metadata.name };
  }

  /** Each write can be repeated, so the next deploy completes what an interrupted one began. */
  async prepare(serving: FissionPackage | undefined, next: FissionPackage): Promise<Fn[]> {
    const { cluster } = this;
    const { name, namespace, uid } = this.site.metadata;
    const all = await cluster.list("HTTPTrigger", { namespace, labelSelector: `${LABELS.keeperOf}=${name}` });
    const own = all.filter(({ metadata }) => metadata.ownerReferences?.[0]?.uid === uid);
    const wanted = [serving ?? [], next].flat().map(keptNameOf);
    const others = own.filter((route) => !wanted.includes(codeOf(route)!)).sort((a, b) => turnOf(b) - turnOf(a));
    const room = KEEPER_PLACES.length - new Set(wanted).size;
    const unwanted = others.filter((route, index) => index >= room || turnOf(route) === 0);
    for (const { metadata } of unwanted) await cluster.delete("HTTPTrigger", metadata);
    this.routes = own.filter((route) => !unwanted.includes(route));
    if (wanted[0] === wanted[1]) return [];

    const keepers: Fn[] = [];
    if (serving) {
      const route = await this.routeFor(serving);
      const annotations = { [SERVED_ANNOTATION]: String(Math.max(0, ...own.map(turnOf)) + 1) };
      await cluster.patch("HTTPTrigger", route.metadata, { metadata: { annotations } });
      keepers.push(await this.keeperFor(route, serving));
    }
    return [...keepers, await this.keeperFor(await this.routeFor(next), next)];
  }

  private async routeFor(code: FissionPackage): Promise<Route> {
    const found = this.routes.find((route) => codeOf(route) === keptNameOf(code));
    if (found) return found;
    const { name, namespace, uid } = this.site.metadata;
    const isFree = (each: number): boolean => !this.routes.some(({ spec }) => spec.prefix === keeperPrefix(uid, each));
    const place = KEEPER_PLACES.find(isFree)!;
    // The keeper that had this place may still be on its way out.
    const keeper = `${shorten(name, 26)}-files-${randomBytes(4).toString("hex")}`;
    const route = await this.cluster.create("HTTPTrigger", {
      metadata: {
        ...{ name: keeper, namespace, labels: this.labels },
        annotations: { [KEPT_CODE_ANNOTATION]: keptNameOf(code) },
        ownerReferences: [ownerReference("Function", this.site.metadata)],
      },
      spec: {
        functionref: { type: "name", name: keeper },
        ...{ host: KEEPER_HOST, relativeurl: "", prefix: keeperPrefix(uid, place), methods: ["GET", "HEAD"] },
      },
    });
    this.routes.push(route);
    return route;
  }

  private async keeperFor(route: Route, code: FissionPackage): Promise<Fn> {
    const { cluster, labels } = this;
    const { name, namespace } = route.metadata;
    const ownerReferences = [ownerReference("HTTPTrigger", route.metadata)];
    const packageref = { name: keptNameOf(code), namespace };
    await keepCode(cluster, code, ownerReferences);
    const isReady = await until(POD_SECONDS, async () => {
      const copy = await cluster.get("Package", packageref);
      return copy && isUsable(copy);
    });
    if (!isReady) throw new UserError(`Fission has not taken up the Package "${packageref.name}". Try again.`);
    const { environment, functionTimeout, idletimeout, InvokeStrategy } = this.site.spec;
    const ExecutionStrategy = { ...InvokeStrategy.ExecutionStrategy, MinScale: 0, MaxScale: 1 };
    const spec = {
      ...{ environment, functionTimeout, idletimeout, InvokeStrategy: { ...InvokeStrategy, ExecutionStrategy } },
      package: { packageref, functionName: this.site.spec.package.functionName },
    };
    return (
      (await cluster.get("Function", route.metadata)) ??
      cluster.create("Function", { metadata: { name, namespace, labels, ownerReferences }, spec })
    );
  }
}

export function isSite({ spec }: Fn): boolean {
  return entrypointOf(spec.package.functionName ?? "") === SITE_ENTRYPOINT;
}

/**
 * Call it before `fn` serves the Package `nextName`, in place of the code that `former` has. Returns the keepers that
 * the move needs: none, unless it is a site.
 */
export async function prepareKeepers(
  cluster: Cluster,
  fn: Fn,
  nextName: string | undefined,
  former: Fn = fn,
): Promise<Fn[]> {
  if (!isSite(fn)) return [];
  const { packageref } = former.spec.package;
  const read = async (name?: string): Promise<FissionPackage | undefined> =>
    name ? cluster.get("Package", { name, namespace: fn.metadata.namespace }) : undefined;
  const [serving, next] = await Promise.all([read(packageref?.name), read(nextName)]);
  const keepers = next ? await new Keepers(cluster, fn).prepare(serving, next) : [];
  if (keepers.length > 0) await sleep(ROUTER_LAG_MS);
  return keepers;
}

/** Spares the first callers a wait for a pod. Returns a warning for each that has none, which must not hold up a fix. */
export async function startKeepers(fission: LiveFission, keepers: readonly Fn[]): Promise<string[]> {
  const warnings = keepers.map(async (keeper) => {
    const { status, body } = await fission.start(keeper, new AbortController().signal);
    return status < 300 ? [] : `"${keeper.metadata.name}" did not start, so open pages may miss their files. ${body}`;
  });
  return (await Promise.all(warnings)).flat();
}
