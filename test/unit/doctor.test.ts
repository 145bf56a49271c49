import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import type { Check } from "../../src/cluster/doctor/check";
import { diagnose } from "../../src/cluster/doctor/diagnosis";
import type { Permission } from "../../src/cluster/permissions";
import { KINDS, kindsOf } from "../../src/fission/kinds";
import { Release } from "../../src/fission/releases";
import { clusterAt, readyPod, serve, signingVariable } from "./mock-cluster";

interface Scene {
  readonly denies?: (permission: Permission) => boolean;
  /** The variables of Fission's pods. */
  readonly env?: object[];
  readonly queueKinds?: string[];
  /** More answers, by the last part of their path. */
  readonly more?: Record<string, object>;
  /** Collections that answer with this status. */
  readonly refuses?: Record<string, number>;
}

const list = (items: object[]) => ({ items, metadata: {} });

/** The checks that are not ok. */
async function problems({ denies, env = [], queueKinds = [], refuses = {}, more = {} }: Scene): Promise<Check[]> {
  const pod = readyPod("fission", { image: "fission-bundle:v1.27.0", env });
  const objects: Record<string, object> = {
    version: { gitVersion: "v1.33.0" },
    v1: { resources: kindsOf(Release.DEFAULT).map((kind) => ({ name: KINDS[kind].plural })) },
    v1alpha1: { resources: [{ name: "scaledobjects" }] },
    router: { metadata: {}, spec: { template: pod } },
    workflows: list([]),
    executor: { metadata: {}, spec: { template: pod } },
    pods: list([pod]),
    default: { metadata: {} },
    messagequeuetriggers: list(
      queueKinds.map((mqtkind) => ({ metadata: { name: `by-${mqtkind}` }, spec: { mqtkind } })),
    ),
    ...{
      canaryconfigs: list([]),
      httptriggers: list([]),
      functions: list([]),
      "mqtrigger-keda": { spec: { template: pod } },
      "mqtrigger-kafka": { spec: { template: pod } },
    },
    ...more,
  };
  const { url } = await serve(async (request, response) => {
    const last = request.url!.split("?")[0].split("/").at(-1)!;
    if (refuses[last]) return void response.writeHead(refuses[last]).end("{}");
    const review: any = request.method === "POST" && (await json(request));
    if (!review && !objects[last])
      return void response.writeHead(404).end(JSON.stringify({ kind: "Status", details: { name: last } }));
    response.end(
      JSON.stringify(review ? { status: { allowed: !denies?.(review.spec.resourceAttributes) } } : objects[last]),
    );
  });
  const checks = await diagnose({ cluster: clusterAt(url), namespace: "default", fissionNamespace: "fission" });
  return checks.filter(({ status }) => status !== "ok");
}

test("a deploy needs to list CRDs in the whole cluster", async () => {
  const denies = ({ group, resource, namespace }: Permission) =>
    group === "apiextensions.k8s.io" && resource === "customresourcedefinitions" && !namespace;
  expect(await problems({ denies })).toEqual([
    {
      name: "may: deploy",
      status: "failed",
      detail: "not permitted",
      fix: "Bind a ClusterRole that grants list on customresourcedefinitions in the whole cluster.",
    },
  ]);
});

test("without the rights to verify a rollout, doctor does not fail", async () => {
  expect(await problems({ denies: ({ group }) => ["apps", "autoscaling"].includes(group) })).toEqual([
    {
      name: "may: verified rollouts",
      status: "unknown",
      detail: expect.stringMatching(/deploys work, but are not verified/),
      fix: 'Bind a Role that grants list, create, patch, delete on deployments; list, delete on replicasets; delete on horizontalpodautoscalers in namespace "default".',
    },
  ]);
});

test("each right is asked for in its own namespace, and the signing Secret by its real name", async () => {
  const env = [signingVariable("own-master"), { name: "FISSION_FUNCTION_NAMESPACE", value: "workers" }];
  const found = await problems({ env, denies: ({ name, resource }) => !!name || resource === "services" });
  expect(found.find(({ name }) => name === "may: verified rollouts")?.fix).toBe(
    'Bind a Role that grants get on secrets/own-master in namespace "fission", and a Role that grants patch on services in namespace "workers".',
  );
});

const SIGNED = [signingVariable("fission-internal-auth")];

test.each([{}, { executor: 403 }, { pods: 403 }])("KEDA triggers on a signed install warn (%j)", async (refuses) => {
  expect(await problems({ env: SIGNED, queueKinds: ["keda", "fission"], refuses })).toContainEqual({
    name: "queues",
    status: "unknown",
    detail: expect.stringMatching(/^by-keda: the router refuses its calls/),
    fix: expect.stringMatching(/privateRoute on/),
  });
});

test.each<[string, Scene]>([
  ["authentication is off", { queueKinds: ["keda"] }],
  ["no trigger uses KEDA", { env: SIGNED, queueKinds: ["fission"] }],
  ["the kind is not served", { env: SIGNED, refuses: { messagequeuetriggers: 404 } }],
])("queues give no warning when %s", async (_what, scene) => {
  expect(await problems(scene)).toEqual([]);
});

test("a queue trigger with no KEDA fails the check, and one with a private route passes", async () => {
  const spec = { mqtkind: "keda", metadata: { httpEndpoint: "http://router.fission/_private/secret" } };
  const scene = { env: SIGNED, more: { messagequeuetriggers: list([{ metadata: { name: "orders" }, spec }]) } };
  expect(await problems(scene)).toEqual([]);
  expect(await problems({ ...scene, refuses: { v1alpha1: 404 } })).toMatchObject([
    { name: "keda", status: "failed", fix: expect.stringContaining("Install KEDA") },
  ]);
});

test("objects that do nothing without a Helm value are named, with that value", async () => {
  const one = (name: string, spec: object) => list([{ metadata: { name }, spec }]);
  const more = {
    canaryconfigs: one("slow-start", {}),
    httptriggers: one("edge", { routeConfig: { provider: "gateway" } }),
    functions: one("adder", { tool: { description: "Adds" } }),
    servicemonitors: list([]),
  };
  const found = (await problems({ more })).map(({ status, detail, fix }) => `${status}: ${detail}. ${fix}`);
  expect(found).toEqual([
    expect.stringMatching(/^failed: .*slow-start\. Set canaryDeployment.enabled/),
    expect.stringMatching(/^failed: .*edge\. Set gatewayAPI.enabled/),
    expect.stringMatching(/^failed: .*adder\. Set mcp.enabled.*mcp.allowInsecure/),
    expect.stringMatching(/^unknown: .*Set serviceMonitor.enabled/),
  ]);
  const router = { spec: { template: readyPod("router", { env: [{ name: "GATEWAY_API_ENABLED", value: "true" }] }) } };
  expect(
    await problems({ more: { ...more, router, canaryconfig: router, mcp: router, servicemonitors: list([{}]) } }),
  ).toEqual([]);
});
