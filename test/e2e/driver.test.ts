/** The bundled driver as a process, with the real API server for its record and a scripted router. */
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { KubeConfig } from "@kubernetes/client-node";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { sha256Hex } from "../../src/base/bytes";
import { packageFile } from "../../src/base/package-file";
import { signature } from "../../src/fission/components/signing";
import { decodeRecord, encodeRecord } from "../../src/job/record";
import { ref, useCluster } from "../local/fixture";
import { folder } from "../support/files";
import { start } from "../support/terraform";

const fixture = useCluster();
const RECORD = ref("record");
const NOT_FOUND = "404 page not found\n";

beforeEach(async () => {
  await fixture.api.delete("Secret", RECORD);
  await fixture.api.create("Secret", { metadata: RECORD });
});

type Answer = [status: number, body: string] | "hang" | "hang up";

/** Gives `answers` in turn, and the last one from then on. */
async function router(...answers: Answer[]) {
  const requests: { line: string; headers: http.IncomingHttpHeaders; body: string }[] = [];
  const server = http.createServer(async (request, response) => {
    requests.push({ line: `${request.method} ${request.url}`, headers: request.headers, body: await text(request) });
    const answer = answers[Math.min(requests.length, answers.length) - 1];
    if (answer === "hang up") request.socket.destroy();
    else if (answer !== "hang") response.writeHead(answer[0]).end(answer[1]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { ROUTER_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, server };
}

function startDriver(settings: Record<string, string>) {
  const config = new KubeConfig();
  config.loadFromFile(fixture.cluster.kubeconfigPath);
  const { server, caData, caFile } = config.getCurrentCluster()!;
  const ca = caFile ? fs.readFileSync(caFile) : Buffer.from(caData!, "base64");
  const account = folder({ token: config.getCurrentUser()!.token!, namespace: "default", "ca.crt": ca });
  return start(process.execPath, ["-e", fs.readFileSync(packageFile("dist/job-driver.js"), "utf8")], account, {
    KUBERNETES_SERVICE_HOST: "127.0.0.1",
    KUBERNETES_SERVICE_PORT: new URL(server).port,
    SERVICE_ACCOUNT_DIRECTORY: account,
    ...{
      RECORD: "record",
      RUN_ID: "1",
      RUN_KEY: "run",
      CODE_KEY: "code",
      SOURCE_KEY: "source",
      ATTEMPT: "first",
      RERUN_ON_CODE_CHANGE: "true",
    },
    ...{ FUNCTION_PATH: "/fission-function/job", PROBE_PATH: "", PAYLOAD: "", CONTENT_TYPE: "", CALL_SECONDS: "60" },
    TIMEOUT_SECONDS: "60",
    ...settings,
  });
}

const record = async () => decodeRecord((await fixture.api.get("Secret", RECORD))?.data);

async function drive(settings: Record<string, string>) {
  const { code, output } = await startDriver(settings).done;
  expect(code, output).toBe(0);
  return record();
}

test("waits for the router to learn of the function, and signs its call", async () => {
  const { ROUTER_URL, requests } = await router([404, NOT_FOUND], [200, "dôné"]);
  const ending = await drive({
    ROUTER_URL,
    SIGNING_MASTER: "master",
    PAYLOAD: '"é"',
    CONTENT_TYPE: "application/json",
  });
  expect(ending).toMatchObject({ outcome: "succeeded", result: "dôné", failures: "0" });
  const { headers, body } = requests[1];
  const signed = { method: "POST", uri: "/fission-function/job", bodyHash: sha256Hex(body) };
  expect([requests.length, body, headers["content-type"]]).toEqual([2, '"é"', "application/json"]);
  expect(headers["x-fission-auth-signature"]).toBe(
    signature("master", "router-internal", signed, Number(headers["x-fission-auth-timestamp"])),
  );
});

test.each<[string, Answer, RegExp]>([
  ["a function's own 404", [404, "no such table"], /^Status 404\. The response:\nno such table$/],
  ["a 500", [500, ""], /^Status 500\. The response:\n\(empty\)$/],
  ["code that does not load", [500, '{"reason":"specialization_failed"}'], /The code did not load/],
  ["the router's 401", [401, ""], /see driverNamespace/],
  ["a broken connection", "hang up", /socket hang up/],
  ["silence", "hang", /no answer within 1 s/],
  ["a response over the limit", [200, "x".repeat(600_000)], /The function ran, but its response is over 512 KiB/],
])("%s is recorded as a failure and not tried again", async (_what, answer, error) => {
  const { ROUTER_URL, requests } = await router(answer);
  const ending = await drive({ ROUTER_URL, CALL_SECONDS: answer === "hang" ? "1" : "60" });
  expect(ending).toMatchObject({ outcome: "failed", failures: "1", error: expect.stringMatching(error) });
  expect(requests).toHaveLength(1);
});

test("code that is still loading when its time ends is not called broken", async () => {
  const { ROUTER_URL } = await router([500, '{"reason":"specialization_failed"}']);
  expect((await drive({ ROUTER_URL, TIMEOUT_SECONDS: "0" })).error).toMatch(/had not loaded when timeoutSeconds ended/);
});

test("a Go function whose 404 reads like the router's still runs once", async () => {
  const { ROUTER_URL, requests } = await router([404, NOT_FOUND], [200, ""], [404, NOT_FOUND]);
  expect(await drive({ ROUTER_URL, PROBE_PATH: "/healthz" })).toMatchObject({ outcome: "failed" });
  const probe = "GET /fission-function/job/healthz";
  expect(requests.map(({ line }) => line)).toEqual([probe, probe, "POST /fission-function/job"]);
});

test("a router that stays out of reach is named, with what to check", async () => {
  const { ROUTER_URL, server } = await router();
  await once(server.close(), "close");
  expect((await drive({ ROUTER_URL, STARTUP_SECONDS: "0" })).error).toMatch(
    /was not called: .* out of reach .*ECONNREFUSED.* Check fissionVersion/,
  );
});

test("logs in when the router asks for it", async () => {
  const { ROUTER_URL, requests } = await router([201, '{"accesstoken":"jwt"}'], [200, "in"]);
  expect((await drive({ ROUTER_URL, ROUTER_USERNAME: "admin", ROUTER_PASSWORD: 'p"w' })).result).toBe("in");
  expect([requests[0].line, JSON.parse(requests[0].body)]).toEqual([
    "POST /auth/login",
    { username: "admin", password: 'p"w' },
  ]);
  expect(requests[1].headers.authorization).toBe("Bearer jwt");
});

test("pods that Kubernetes starts together make one call between them", async () => {
  const { ROUTER_URL, requests } = await router([200, "once"]);
  await Promise.all([1, 2, 3].map(() => startDriver({ ROUTER_URL }).done));
  expect([requests.length, (await record()).result]).toEqual([1, "once"]);
});

test("a driver that dies counts as a failure: the same attempt stays spent, and the next one runs", async () => {
  const { ROUTER_URL, requests, server } = await router("hang", [200, "second"]);
  const { child, done } = startDriver({ ROUTER_URL });
  await once(server, "request");
  child.kill("SIGKILL");
  await done;
  expect(await drive({ ROUTER_URL })).toMatchObject({ outcome: "running", failures: "1" });
  expect(await drive({ ROUTER_URL, ATTEMPT: "second" })).toMatchObject({ outcome: "succeeded", failures: "1" });
  expect(requests).toHaveLength(2);
});

test("a private URL in a failure's response stays out of the record and the driver's log", async () => {
  const { ROUTER_URL } = await router([502, "cannot get /_private/0b5c1c9e-7d3a-4f60-8a21-93e4d7c6f1ab"]);
  const { output } = await startDriver({ ROUTER_URL }).done;
  for (const text of [output, (await record()).error]) expect(text).toContain("cannot get /_private/(secret)");
});

/** A success, with the keys that the first format of the record had. */
const FORMAT_1 = {
  outcome: "succeeded",
  result: "one",
  error: "",
  failures: "0",
  runKey: "run",
  codeKey: "code",
  attempt: "zeroth",
  finishedAt: "2026-01-02T03:04:05.000Z",
} as const;
const SECOND = { CODE_KEY: "code-2", SOURCE_KEY: "source-2", ATTEMPT: "second" };

test("the code of a success from before the history is remembered, and is not run again once replaced", async () => {
  await fixture.api.patch("Secret", RECORD, { data: encodeRecord(FORMAT_1) });
  const { ROUTER_URL, requests } = await router([200, "two"]);
  expect(await drive({ ROUTER_URL })).toEqual(FORMAT_1);
  expect(await drive({ ROUTER_URL, ...SECOND })).toMatchObject({ replacedCode: "code", highestRunId: "1" });
  expect(await drive({ ROUTER_URL, ATTEMPT: "third" })).toMatchObject({ codeKey: "code-2", result: "two" });
  expect(requests).toHaveLength(1);
});

test("the revert of code that failed runs nothing, and the last success stands", async () => {
  await fixture.api.patch("Secret", RECORD, { data: encodeRecord(FORMAT_1) });
  const { ROUTER_URL, requests } = await router([500, "broken"]);
  expect(await drive({ ROUTER_URL, ...SECOND })).toMatchObject({ outcome: "failed" });
  expect(await drive({ ROUTER_URL })).toMatchObject({ ...FORMAT_1, attempt: "first", failures: "1" });
  expect(requests).toHaveLength(1);
});

test("a revert is known by its source if the library has since changed how that is built", async () => {
  const { ROUTER_URL, requests } = await router([200, "one"], [500, "broken"]);
  await drive({ ROUTER_URL });
  await drive({ ROUTER_URL, ...SECOND });
  expect(await drive({ ROUTER_URL, CODE_KEY: "rebuilt", ATTEMPT: "third" })).toMatchObject({ result: "one" });
  expect(requests).toHaveLength(2);
});
