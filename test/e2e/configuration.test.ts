import { ConfigMapV1 } from "@cdktf/provider-kubernetes/lib/config-map-v1";
import { SecretV1 } from "@cdktf/provider-kubernetes/lib/secret-v1";
import { DataResource } from "cdktf";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually, ref } from "../local/fixture";
import { useCounter } from "../support/counter";
import { inventory } from "../support/inventory";
import type { Definition } from "../support/project";
import { useFission } from "../support/scenario";

const fixture = useFission({ fissionVersion: "1.22" });
const calls = useCounter();

const REPORT = fission.Code.fromInline(
  `const started = Math.random();
  module.exports = async () => ({ status: 200, body: { started, ...process.env } });`,
  "main.js",
);

test("variables and secrets reach their own function, change there, and the secret shows nowhere", async () => {
  const project = fixture.project("variables");
  const app =
    (mode: string, password: string): Definition =>
    (stack) => {
      const node = new fission.Environment(stack, "node", {
        runtime: fission.Runtime.NODE,
        env: { SHARED: "everyone", MODE: "shared" },
      });
      const code = new fission.Package(stack, "code", { environment: node, code: REPORT });
      // Its id is unknown until the apply, as a generated password is.
      const generated = new DataResource(stack, "generated", { triggersReplace: { mode: mode.slice(0, 5) } });
      const own = {
        env: { MODE: mode, ID: generated.id, EMPTY: "" },
        secretEnv: { PASSWORD: password },
        memoryMb: 2048,
        cpu: "0.1",
      };
      new fission.Function(stack, "pooled", { package: code, ...own }).addRoute(`/${project.id}/pooled`);
      new fission.Function(stack, "deployed", {
        package: code,
        ...own,
        executor: fission.Executor.deployment(),
      }).addRoute(`/${project.id}/deployed`);
      // It must not idle out during a slow deploy, which would look like a restart.
      const executor = fission.Executor.pool({ idleTimeoutSeconds: 3600 });
      new fission.Function(stack, "other", { package: code, executor }).addRoute(`/${project.id}/other`);
      return { id: generated.id };
    };
  const seenBy = async (name: string): Promise<any> => (await fixture.fetch(`/${project.id}/${name}`)).json();
  const expectSeen = async (MODE: string, PASSWORD: string) => {
    const expected = { MODE, PASSWORD, ID: project.outputs.id, SHARED: "everyone", EMPTY: "" };
    expect([await seenBy("pooled"), await seenBy("deployed")]).toMatchObject([expected, expected]);
  };

  const outputs = [await project.deploy(app("first $(SHARED) ${x}", "hunter-one$$"))];
  await expectSeen("first $(SHARED) ${x}", "hunter-one$$");
  const other = await seenBy("other");
  expect([other.MODE, other.PASSWORD]).toEqual(["shared", undefined]);
  const { spec } = (await fixture.api.get("Function", ref(`${project.id}-pooled`)))!;
  const amounts = { memory: "2Gi", cpu: "100m" };
  expect((await fixture.api.get("Environment", spec.environment))?.spec).toMatchObject({
    poolsize: 1,
    resources: { requests: amounts, limits: amounts },
  });

  outputs.push(await project.deploy(app("second", "hunter-one$$")));
  await expectSeen("second", "hunter-one$$");
  outputs.push(await project.deploy(app("second", "hunter-two")));
  await expectSeen("second", "hunter-two");
  expect((await seenBy("other")).started, "the other function was not restarted").toBe(other.started);
  await project.expectEmptyPlan();

  const stored = await Promise.all(
    (["Environment", "Function", "Package"] as const).map((kind) => fixture.api.list(kind)),
  );
  expect(stored[0].filter(({ metadata }) => metadata.name.startsWith(project.id))).toHaveLength(3);
  outputs.push(await project.destroy());
  expect(JSON.stringify([outputs, stored])).not.toMatch(/hunter|aHVudGVy/);
  expect(await inventory(fixture.api, project.id)).toEqual([]);
});

test("a Job reads its Secret and ConfigMap, and triggers fire and switch", async () => {
  const project = fixture.project("events");
  const { id } = project;
  const app =
    (enabled: boolean): Definition =>
    (stack) => {
      const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE });
      const secret = new SecretV1(stack, "secret", { metadata: { name: id }, data: { key: "s3" } });
      const config = new ConfigMapV1(stack, "config", { metadata: { name: id }, data: { size: "large" } });
      const files = JSON.stringify([`/secrets/default/${id}/key`, `/configs/default/${id}/size`]);
      const read = `module.exports = async () => ({ status: 200, body: ${files}.map((file) => require("fs").readFileSync(file)).join() });`;
      const job = new fission.Job(stack, "job", {
        environment,
        code: fission.Code.fromInline(read, "main.js"),
        secrets: [secret],
        configMaps: [config],
      });
      const report = `module.exports = async ({ request }) => {
      const cause = request.get("X-Fission-Timer-Name") ?? request.body?.metadata?.name;
      if (cause) await fetch("${calls.url}", { method: "POST", body: [request.method, request.path, cause].join(" ") });
      return { status: 200 };
    };`;
      const listener = new fission.Function(stack, "listener", {
        environment,
        code: fission.Code.fromInline(report, "main.js"),
      });
      listener.addRoute(`/${id}`, { enabled });
      listener.addSchedule("* * * * * *", { enabled, method: "PUT", subpath: "/tick" });
      new fission.WatchTrigger(stack, "watch", { function: listener, kind: "Service" });
      return { result: job.result };
    };
  const seen: string[] = [];
  const expectCall = (call: string) => eventually(() => expect((seen.push(...calls.take()), seen)).toContain(call));

  await project.deploy(app(true));
  expect(project.outputs.result).toBe("s3,large");
  await expectCall(`PUT /tick ${id}-listener-schedule`);
  await fixture.api.create("Service", { metadata: ref(id), spec: { ports: [{ port: 80 }] } });
  await expectCall(`POST / ${id}`);

  await project.deploy(app(false));
  expect([
    await fixture.status(`/${id}`),
    await fixture.api.get("TimeTrigger", ref(`${id}-listener-schedule`)),
  ]).toEqual([404, undefined]);
  seen.length = 0;
  calls.take();
  await project.deploy(app(true));
  await expectCall(`PUT /tick ${id}-listener-schedule`);
  expect(await fixture.status(`/${id}`)).toBe(200);
});
