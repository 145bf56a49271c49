import { expect, test } from "vitest";
import { runtimeNameOf } from "../../src/cluster/deployed/overview";
import { recordName } from "../../src/cluster/deployed/paused-record";
import { summarizeTrigger } from "../../src/cluster/deployed/triggers";
import { storageId } from "../../src/fission/components/services";
import type { TriggerKind } from "../../src/fission/kinds";

function summary(kind: TriggerKind, spec: object, status?: object) {
  const trigger: any = { metadata: { name: "t" }, spec: { functionref: { type: "name", name: "f" }, ...spec }, status };
  return summarizeTrigger(kind, trigger, { paused: false, routerUrl: "https://fn.example.com/" });
}

test.each([
  ["HTTPTrigger", { relativeurl: "a", method: "GET" }, { description: "GET /a", url: "https://fn.example.com/a" }],
  ["HTTPTrigger", { prefix: "/a/", relativeurl: "/b", methods: ["PUT"], method: "" }, { description: "PUT /a/*" }],
  ["HTTPTrigger", { relativeurl: "/a", host: "shop.example.com" }, { url: "https://shop.example.com/a" }],
  ["HTTPTrigger", { relativeurl: "/é/{id:[0-9]{2}}" }, { url: "https://fn.example.com/%C3%A9/{id}" }],
  [
    "HTTPTrigger",
    { relativeurl: "/a", createingress: true, ingressconfig: { host: "b.example", tls: "tls" } },
    { url: "https://b.example/a" },
  ],
  [
    "HTTPTrigger",
    { functionref: { type: "function-weights", name: "", functionweights: { old: 90, new: 10 } } },
    { functions: ["old", "new"], weights: { old: 90, new: 10 } },
  ],
  ["MessageQueueTrigger", { messageQueueType: "kafka", topic: "orders" }, { description: "kafka topic orders" }],
  ["KubernetesWatchTrigger", { type: "pod", namespace: "shop" }, { description: "pod changes in shop" }],
] as const)("summarizes %s %j", (kind, spec, expected) => {
  expect(summary(kind, spec)).toMatchObject(expected);
});

test("keeps the path of a private call to itself", () => {
  const summarized = summary("HTTPTrigger", { prefix: "/_private/c0ffee", methods: ["GET"] });
  expect(summarized.description).toBe("calls from t");
  expect(JSON.stringify(summarized)).not.toContain("c0ffee");
});

test("says why Fission does not serve a trigger", () => {
  const conditions = [{ type: "Ready", status: "False", message: "bad cron" }];
  expect(summary("TimeTrigger", { cron: "x" }, { conditions }).problem).toBe("bad cron");
});

test.each([
  ["ghcr.io/fission/node-env-22:1.35", "node"],
  ["registry.example.com:5000/python-fastapi-env@sha256:0a", "python-fastapi"],
  ["example/deno:2", "deno"],
])("%s runs %s", (image, runtime) => {
  expect(runtimeNameOf(image)).toBe(runtime);
});

test("only the storage service's URLs have an archive id", () => {
  expect(storageId("http://storagesvc.fission/v1/archive?id=%2Fa%2Fb")).toBe("/a/b");
  expect(storageId("https://example.com/v1/archive?id=a")).toBeUndefined();
});

test("a trigger with the longest name still gets a valid record name", () => {
  expect(recordName("TimeTrigger", "a".repeat(253))).toMatch(/^paused-timetrigger-[0-9a-f]{64}$/);
});
