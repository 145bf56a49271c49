/** What a gate adds to a call, and what many callers do to its memory. Only real Fission can say. */
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { connect } from "../src/cluster/api/client";
import { deployed, onRealCluster, type RealCluster } from "./clusters";
import { Fleet, timed } from "./fleet";
import { expectThat, median, megabytes, row, table } from "./report";

const [WARM_UP, CALLS] = [1000, 2000];
const [CALLERS, ROUND, AT_ONCE] = [100_000, 20_000, 16];

const agent = new http.Agent({ keepAlive: true });

/** In milliseconds. */
async function call(url: string, headers: http.OutgoingHttpHeaders): Promise<number> {
  const started = performance.now();
  const [response] = (await once(http.get(url, { agent, headers }), "response")) as [http.IncomingMessage];
  const body = await text(response);
  if (response.statusCode !== 200) throw new Error(`${url} answered ${response.statusCode}: ${body}`);
  return performance.now() - started;
}

async function latency(routerUrl: string, token: string): Promise<void> {
  const [open, guarded]: [number[], number[]] = [[], []];
  for (let turn = 0; turn < WARM_UP + CALLS; turn++) {
    open.push(await call(`${routerUrl}/fn0`, {}));
    guarded.push(await call(`${routerUrl}/fn1`, { authorization: `Bearer ${token}` }));
  }
  const [without, behind] = [median(open.slice(WARM_UP)), median(guarded.slice(WARM_UP))];
  table("One call, median ms", "Open", "Behind Auth.jwt and rateLimit", "Ratio");
  row(without, behind, behind / without);
  expectThat("What a gate adds to the median call", behind - without, "at most", 5, " ms");
}

async function gateMegabytes({ kubeconfig }: RealCluster): Promise<number> {
  const pods = await connect({ kubeconfig }).list("Pod", {
    namespace: "default",
    labelSelector: "functionName=bench-gate",
  });
  const { name } = pods.find(({ metadata }) => !metadata.deletionTimestamp)!.metadata;
  const script = 'grep -l "server\\.js" /proc/[0-9]*/cmdline | sed s/cmdline/status/ | xargs grep -h VmRSS';
  const args = ["--kubeconfig", kubeconfig, "exec", name, "--container", "bench-gate", "--", "sh", "-c", script];
  const { stdout } = await timed("kubectl", args, ".", process.env);
  return megabytes(1024 * Math.max(...[...stdout.matchAll(/\d+/g)].map(Number)));
}

async function memory(cluster: RealCluster): Promise<void> {
  table("The gate's resident memory", "Distinct callers", "MB");
  const sizes: number[] = [];
  for (let next = 0; next < CALLERS;) {
    const end = next + ROUND;
    const caller = async (): Promise<void> => {
      while (next < end) {
        const number = next++;
        const address = `10.${number >> 16}.${(number >> 8) & 255}.${number & 255}`;
        await call(`${cluster.routerUrl}/limited`, { "x-forwarded-for": address });
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, caller));
    sizes.push(await gateMegabytes(cluster));
    row(String(next), sizes.at(-1)!);
  }
  expectThat(
    `The gate's memory at ${CALLERS} callers, against ${ROUND}`,
    sizes.at(-1)! / sizes[0]!,
    "at most",
    1.1,
    "x",
  );
}

export function measureGate(): Promise<void> {
  return onRealCluster(async (cluster) => {
    const host = process.env.FISSION_TEST_HOST_ADDRESS;
    if (!host) throw new Error("The section gate needs FISSION_TEST_HOST_ADDRESS, at which pods reach this machine.");
    const { publicKey, privateKey } = await generateKeyPair("RS256");
    const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
    const server = http.createServer((_, response) => response.end(keys)).listen(0, host);
    await once(server, "listening");
    const jwksUrl = `http://${host}:${(server.address() as AddressInfo).port}`;
    const token = await new SignJWT({ iss: "bench", aud: "bench", sub: "ada" })
      .setProtectedHeader({ alg: "RS256" })
      .setExpirationTime("1h")
      .sign(privateKey);
    const fleet = new Fleet("kubectl", 2, { requestsPerPod: 50, jwksUrl });
    for (const name of fleet.functions)
      fleet.write(`${name}/main.js`, 'module.exports = async () => ({ status: 200, body: "done" });');
    await deployed(fleet, cluster, async () => {
      await latency(cluster.routerUrl, token);
      await memory(cluster);
    }).finally(() => (server.close(), agent.destroy()));
  });
}
