/** A first deploy, and `deploy --changed` of one function, against `fission spec apply` or a full deploy. */
import { deployed, hasPeer, onCluster, onRealCluster, type RealCluster } from "./clusters";
import { Fleet } from "./fleet";
import { Peer } from "./peer";
import { expectThat, median, row, table } from "./report";

const RUNS = 3;

/** How many times as long as the peer a full deploy takes on the default applier. */
const FULL_DEPLOY_FACTOR = 3;

export async function medianOf(step: (run: number) => Promise<number>): Promise<number> {
  const seconds: number[] = [];
  for (let run = 0; run < RUNS; run++) seconds.push(await step(run));
  return median(seconds);
}

export function changeOne(fleet: Fleet): Promise<number> {
  return medianOf(async (run) => {
    await fleet.warmFirst();
    const wanted = fleet.edit(run);
    const seconds = await fleet.deploy("--changed");
    if ((await fleet.callFirst()) !== wanted) throw new Error("The new code does not answer after the deploy.");
    return seconds;
  });
}

async function withPeer(
  { kubeconfig, routerUrl }: RealCluster,
  measure: (peer: Peer, seconds: number) => Promise<number>,
): Promise<number> {
  const files = new Fleet("by hand", 50);
  const peer = new Peer(files, kubeconfig, routerUrl);
  try {
    return await measure(peer, await peer.spec("apply"));
  } finally {
    await peer.spec("destroy").finally(() => files.remove());
  }
}

export function measureChanged(crdsDirectory: () => string): Promise<void> {
  return onCluster(crdsDirectory, async (cluster) => {
    const isLocal = typeof cluster === "string";
    const kubectl = await deployed(new Fleet("kubectl", 50), cluster, changeOne);
    const [kubernetes, full] = await deployed(new Fleet("kubernetes", 50), cluster, async (fleet) => [
      await changeOne(fleet),
      isLocal ? (fleet.edit(RUNS), await fleet.deploy()) : NaN,
    ]);
    // With the namespace to itself, as each fleet had.
    const peer = isLocal
      ? full / FULL_DEPLOY_FACTOR
      : await withPeer(cluster, (each) => medianOf((run) => each.changeOne(run)));
    const baseline = isLocal ? "a third of a full deploy" : "fission spec apply";
    table("One changed function of 50, s", baseline, "Default applier", "kubectl applier");
    row(peer, kubernetes, kubectl);
    expectThat(`deploy --changed, default applier, speed against ${baseline}`, peer / kubernetes, "at least", 1.2, "x");
    expectThat(`deploy --changed, kubectl applier, speed against ${baseline}`, peer / kubectl, "at least", 4, "x");
  });
}

export function measureFirstDeploy(): Promise<void> {
  if (!hasPeer()) throw new Error("The section first needs fission on PATH.");
  return onRealCluster(async (cluster) => {
    const own = await deployed(new Fleet("kubectl", 50), cluster, (_, seconds) => Promise.resolve(seconds));
    const peer = await withPeer(cluster, (_, seconds) => Promise.resolve(seconds));
    table("A first deploy of 50 functions, s", "fission spec apply", "Verified, with the kubectl applier");
    row(peer, own);
    expectThat(
      "A verified first deploy, kubectl applier, speed against fission spec apply",
      peer / own,
      "at least",
      1,
      "x",
    );
  });
}

export function measureChangedAtScale(crdsDirectory: () => string): Promise<void> {
  return onCluster(crdsDirectory, async (cluster) => {
    const fifty = await deployed(new Fleet("kubectl", 50), cluster, changeOne);
    const fiveHundred = await deployed(new Fleet("kubectl", 500), cluster, changeOne);
    table(
      `One changed function, kubectl applier, ${typeof cluster === "string" ? "local" : "real"} cluster, s`,
      "Of 50",
      "Of 500",
    );
    row(fifty, fiveHundred);
    expectThat("deploy --changed at 500 functions, time against 50", fiveHundred / fifty, "at most", 4, "x");
  });
}
