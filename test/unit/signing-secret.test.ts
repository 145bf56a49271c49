import { text } from "node:stream/consumers";
import { afterEach, expect, test, vi } from "vitest";
import { sha256Hex } from "../../src/base/bytes";
import type { Cluster } from "../../src/cluster/api/client";
import { invoke } from "../../src/cluster/components/invoke";
import { loadSigner } from "../../src/cluster/components/signer";
import { download } from "../../src/cluster/components/storage";
import {
  signature,
  SIGNATURE_HEADER,
  type SignedService,
  TIMESTAMP_HEADER,
} from "../../src/fission/components/signing";
import { acceptTunnels, clusterAt, readyPod, serve, signingVariable } from "./mock-cluster";

afterEach(() => vi.unstubAllEnvs());

const podWith = (env: object[]) => readyPod("service", { env, ports: [{ containerPort: 8889 }] });

/** A cluster with one Secret, and a service that takes only requests signed with it. No `env`: pods are forbidden. */
async function signedBy(service: SignedService, secret: string, env?: object[]): Promise<Cluster> {
  const mock = await serve(({ url }, response) => {
    if (url!.includes("/pods")) {
      response.writeHead(env ? 200 : 403).end(JSON.stringify({ items: [podWith(env ?? [])], metadata: {} }));
    } else if (url!.includes(`/secrets/${secret}`)) response.end(JSON.stringify({ data: { secret: btoa("master") } }));
    else response.writeHead(404).end("{}");
  });
  acceptTunnels(mock, (request) => {
    const [method, uri] = request.split(" ");
    const seconds = Number(new RegExp(`${TIMESTAMP_HEADER}: (\\d+)`).exec(request)?.[1]);
    const expected = signature("master", service, { method, uri, bodyHash: sha256Hex("") }, seconds);
    return request.includes(expected) ? [200, "signed"] : [401, ""];
  });
  return clusterAt(mock.url);
}

const CASES: [string, object[]][] = [
  ["own-master", [signingVariable("own-master")]],
  ["fission-internal-auth", []],
];

test.each(CASES)("storage signs with the Secret %s", async (secret, env) => {
  expect(String(await download(await signedBy("storagesvc", secret, env), "id"))).toBe("signed");
});

test.each(CASES)("invoke signs with the Secret %s", async (secret, env) => {
  const cluster = await signedBy("router-internal", secret, env);
  const session = { cluster, namespace: "default", fissionNamespace: "fission" };
  const fn: any = { metadata: { name: "fn" }, spec: { InvokeStrategy: {} } };
  expect(await invoke(session, fn, { method: "GET", path: "/", headers: [] }, (body) => text(body))).toBe("signed");
});

test.each([CASES[0], ["fission-internal-auth", undefined]])(
  "FISSION_STORAGESVC_URL signs with %s",
  async (secret, env) => {
    const storage = await serve(({ headers }, response) => response.end(headers[SIGNATURE_HEADER] ? "signed" : "bare"));
    vi.stubEnv("FISSION_STORAGESVC_URL", storage.url);
    expect(String(await download(await signedBy("storagesvc", secret, env), "id"))).toBe("signed");
  },
);

test("a missing Secret is named as the pod names it", async () => {
  const cluster = await signedBy("executor", "other");
  const signer = await loadSigner(cluster, "executor", ["fission"], podWith([signingVariable("own-master")]));
  expect(signer.rejection().message).toMatch(/executor needs a signature.*no Secret "own-master"/);
});
