/** `deploy --changed` of one function, against `fission spec apply` or a full deploy. */
import which from "which";
import { connect } from "../src/cluster/client";
import { forward } from "../src/cluster/port-forward";
import { terraformEnv } from "../src/local/tools";
import { Fleet, type Site } from "./fleet";
import { Peer } from "./peer";
import { expectThat, median, row, table } from "./report";

const RUNS = 3;

/** How many times as long as the peer a full deploy takes on the default applier. */
const FULL_DEPLOY_FACTOR = 3;

async function medianOf(step: (run: number) => Promise<number>): Promise<number> {
  const seconds: number[] = [];
  for (let run = 0; run < RUNS; run++) seconds.push(await step(run));
  return median(seconds);
}

/** Deploys a fleet, measures it, and removes it. */
async function deployed<T>(fleet: Fleet, site: string | Site, measure: (fleet: Fleet) => Promise<T>): Promise<T> {
  try {
    await fleet.prepare(site);
    await fleet.deploy();
    return await measure(fleet);
  } finally {
    if (typeof site !== "string") await fleet.destroy();
    await fleet.remove();
  }
}

function changeOne(fleet: Fleet): Promise<number> {
  return medianOf(async (run) => {
    await fleet.callFirst();
    const wanted = fleet.edit(run);
    const seconds = await fleet.deploy("--changed");
    if ((await fleet.callFirst()) !== wanted) throw new Error("The new code does not answer after the deploy.");
    return seconds;
  });
}

async function withPeer(kubeconfig: string, routerUrl: string): Promise<number> {
  const files = new Fleet("by hand", 50);
  const peer = new Peer(files, kubeconfig, routerUrl);
  try {
    await peer.spec("apply");
    return await medianOf((run) => peer.changeOne(run));
  } finally {
    await peer.spec("destroy").finally(() => files.remove());
  }
}

export async function measureChanged(crdsDirectory: () => string): Promise<void> {
  const kubeconfig = which.sync("fission", { nothrow: true }) ? process.env.FISSION_TEST_KUBECONFIG : undefined;
  const router =
    kubeconfig &&
    (await forward(connect({ kubeconfig }), { namespace: "fission", labelSelector: "svc=router", port: 8888 }));
  try {
    const site = router
      ? {
          env: { ...(await terraformEnv()), KUBE_CONFIG_PATH: kubeconfig },
          routerUrl: router.url,
          stop: async () => {},
        }
      : crdsDirectory();
    const kubectl = await deployed(new Fleet("kubectl", 50), site, changeOne);
    const [kubernetes, peer] = await deployed(new Fleet("kubernetes", 50), site, async (fleet) => [
      await changeOne(fleet),
      router ? await withPeer(kubeconfig, router.url) : (fleet.edit(RUNS), (await fleet.deploy()) / FULL_DEPLOY_FACTOR),
    ]);
    const baseline = router ? "fission spec apply" : "a third of a full deploy";
    table("One changed function of 50, s", baseline, "Default applier", "kubectl applier");
    row(peer, kubernetes, kubectl);
    expectThat(`deploy --changed, default applier, speed against ${baseline}`, peer / kubernetes, "at least", 1.2, "x");
    expectThat(`deploy --changed, kubectl applier, speed against ${baseline}`, peer / kubectl, "at least", 4, "x");
  } finally {
    if (router) await router.close();
  }
}

export async function measureChangedAtScale(crdsDirectory: () => string): Promise<void> {
  const fifty = await deployed(new Fleet("kubectl", 50), crdsDirectory(), changeOne);
  const fiveHundred = await deployed(new Fleet("kubectl", 500), crdsDirectory(), changeOne);
  table("One changed function, kubectl applier, s", "Of 50", "Of 500");
  row(fifty, fiveHundred);
  expectThat("deploy --changed at 500 functions, time against 50", fiveHundred / fifty, "at most", 4, "x");
}
