import fs from "node:fs";
import path from "node:path";
import { DataResource, TerraformVariable } from "cdktf";
import { beforeAll, describe, expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually, ref, useCluster } from "../local/fixture";
import { useCounter } from "../support/counter";
import { folder } from "../support/files";
import { inventory } from "../support/inventory";
import { APPLIER, type Definition, Project } from "../support/project";

const fixture = useCluster();
const runs = useCounter();

interface Release extends Pick<fission.JobProps, "runId" | "rerunOnCodeChange" | "timeoutSeconds"> {
  readonly code?: string;
  readonly word?: string;
}

// Each test goes on from the state that the one before it left.
describe.each([APPLIER])("a Job with the %s applier", (applier) => {
  let project: Project;
  beforeAll(() => void (project = new Project(fixture.cluster, applier, { applier })));
  const scratch = folder();
  const database = path.join(scratch, "database");
  const trouble = path.join(scratch, "trouble");

  const app =
    ({ code = "v1", word = "a", ...props }: Release): Definition =>
    (stack) => {
      const node = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE });
      const slowDatabase = new DataResource(stack, "database", {
        provisioners: [{ type: "local-exec", command: 'sleep 1; echo up > "$FILE"', environment: { FILE: database } }],
      });
      const migrate = new fission.Job(stack, "migrate", {
        environment: node,
        code: fission.Code.fromInline(
          `const fs = require("fs");
        module.exports = async ({ request }) => {
          const report = ["${code}", request.body.word, fs.readFileSync(${JSON.stringify(database)}, "utf8").trim()].join(" ");
          await fetch("${runs.url}", { method: "POST", body: report });
          const trouble = fs.existsSync(${JSON.stringify(trouble)}) && fs.readFileSync(${JSON.stringify(trouble)}, "utf8");
          if (trouble === "hang") await new Promise(() => {});
          if (trouble === "fail") return { status: 503, body: "the table is locked " + "x".repeat(1980) + "BEYOND" };
          return { status: 200, body: report };
        };`,
          "main.js",
        ),
        payload: { word },
        dependsOn: [slowDatabase],
        ...props,
      });
      const api = new fission.Function(stack, "api", {
        environment: node,
        code: fission.Code.fromInline(
          "module.exports = async () => ({ status: 200, body: process.env.MIGRATED });",
          "main.js",
        ),
        env: { MIGRATED: `[${migrate.result}]` },
      });
      api.addRoute(`/${applier}`);
      if (props.timeoutSeconds) api.addRoute(`/${applier}/gated`, { dependsOn: [migrate] });
      return { result: migrate.result };
    };

  test("runs once, after its database, and its result configures a function", async () => {
    await project.deploy(app({}));
    expect(runs.take()).toEqual(["v1 a up"]);
    expect(project.outputs.result).toBe("v1 a up");
    expect(await fixture.text(`/${applier}`)).toBe("[v1 a up]");
  });

  test("has no public route, and its driver is unprivileged and may touch only its record", async () => {
    const routes = await fixture.api.list("HTTPTrigger");
    expect(routes.map(({ spec }) => spec.functionref.name)).toEqual([`${applier}-api`]);
    const own = (await fixture.api.list("Function")).find(({ metadata }) =>
      metadata.name.startsWith(`${applier}-migrate`),
    )!;
    expect(await fixture.status(`/fission-function/${own.metadata.name}`, { method: "POST" })).toBe(404);

    const [job] = await fixture.api.list("Job", "default");
    expect(job.spec?.template.spec).toMatchObject({
      securityContext: { runAsNonRoot: true, runAsUser: 65534 },
      containers: [
        {
          securityContext: {
            allowPrivilegeEscalation: false,
            readOnlyRootFilesystem: true,
            capabilities: { drop: ["ALL"] },
          },
        },
      ],
    });
    const may = async (verb: string, name?: string) => {
      const user = `system:serviceaccount:default:${job.spec?.template.spec?.serviceAccountName}`;
      const spec = { user, resourceAttributes: { namespace: "default", resource: "secrets", verb, name } };
      return (await fixture.api.request<any>("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec }))
        .status.allowed;
    };
    const record = `${applier}-migrate-job`;
    expect([
      await may("patch", record),
      await may("get", "fission-internal-auth"),
      await may("list"),
      await may("create"),
      await may("delete", record),
    ]).toEqual([true, false, false, false, false]);
  });

  test("an unchanged deploy plans nothing, and a deleted Kubernetes Job does not run it again", async () => {
    await project.expectEmptyPlan(app({}));
    const [job] = await fixture.api.list("Job", "default");
    await fixture.api.request(
      "DELETE",
      `/apis/batch/v1/namespaces/default/jobs/${job.metadata.name}?propagationPolicy=Background`,
    );
    await project.deploy();
    expect(runs.take()).toEqual([]);
    expect(project.outputs.result).toBe("v1 a up");
  });

  test("a changed payload runs it again, and arrives as it was written", async () => {
    const word = '${x} %{y} $(HOME) $$ "é"';
    await project.deploy(app({ word }));
    expect(runs.take()).toEqual([`v1 ${word} up`]);
    await eventually(async () => expect(await fixture.text(`/${applier}`)).toBe(`[v1 ${word} up]`));
  });

  test("runId 0 skips the run, and raising it runs again", async () => {
    await project.deploy(app({ runId: 0 }));
    expect([runs.take(), project.outputs.result]).toEqual([[], ""]);
    await project.deploy(app({ runId: 1 }));
    expect(runs.take()).toEqual(["v1 a up"]);
    await project.deploy(app({ runId: 2 }));
    expect(runs.take()).toEqual(["v1 a up"]);
  });

  test("changed code runs it again and is what answers, unless rerunOnCodeChange is false", async () => {
    await project.deploy(app({ runId: 2, code: "v2" }));
    expect(runs.take()).toEqual(["v2 a up"]);
    await project.deploy(app({ runId: 2, code: "v3", rerunOnCodeChange: false }));
    expect([runs.take(), project.outputs.result]).toEqual([[], "v2 a up"]);
  });

  test("a failure ends the deploy with the status, the body and the log's place, and holds back what waits", async () => {
    fs.writeFileSync(trouble, "fail");
    const failure = await project.failToDeploy(app({ runId: 3, timeoutSeconds: 2 }));
    expect(failure).toContain(`${applier}/migrate: the Job failed`);
    expect(failure).toContain(`Status 503. The response: the table is locked ${"x".repeat(1980)} `);
    expect(failure).not.toContain("BEYOND");
    expect(failure).toMatch(new RegExp(`cdktf-fission logs ${applier}-migrate-\\w+ --namespace default`));
    expect(runs.take()).toHaveLength(1);
    expect(await fixture.status(`/${applier}/gated`)).toBe(404);
  });

  test("a time-out does too, and each next deploy tries once more until it succeeds", async () => {
    fs.writeFileSync(trouble, "hang");
    expect(await project.failToDeploy()).toContain("Status 504. The function passed timeoutSeconds");
    expect(runs.take()).toHaveLength(1);
    fs.rmSync(trouble);
    await project.deploy();
    expect(runs.take()).toHaveLength(1);
    await eventually(async () => expect(await fixture.status(`/${applier}/gated`)).toBe(200));
    await project.expectEmptyPlan();
  });

  test("destroy works after a failure", async () => {
    fs.writeFileSync(trouble, "fail");
    await project.failToDeploy(app({ runId: 4, timeoutSeconds: 2 }));
    await project.destroy();
    expect(runs.take()).toHaveLength(1);
    expect(await inventory(fixture.api, applier)).toEqual([]);
  });
});

test("a Job runs an existing Function's code from Fission's namespace, with a run id and a payload from variables", async () => {
  const project = new Project(fixture.cluster, "borrowed", { applier: APPLIER });
  await project.synth((stack) => {
    const python = new fission.Environment(stack, "python", { runtime: fission.Runtime.PYTHON });
    const source =
      'import os, flask\ndef main():\n    return os.environ["GREETING"] + flask.request.get_data(as_text=True)\n';
    const greet = new fission.Function(stack, "greet", {
      environment: python,
      code: fission.Code.fromInline(source, "main.py"),
      env: { GREETING: "hello " },
    });
    const runId = new TerraformVariable(stack, "run", { type: "number" }).numberValue;
    const payload = new TerraformVariable(stack, "who", { default: "$(world)", sensitive: true }).stringValue;
    const job = new fission.Job(stack, "job", {
      function: greet,
      runId,
      payload,
      driverNamespace: "fission",
      networkPolicy: true,
    });
    return { result: job.result };
  });
  await project.deploy(undefined, "-var=run=0");
  expect(project.outputs.result).toBe("");
  await project.deploy(undefined, "-var=run=1");
  expect(project.outputs.result).toBe("hello $(world)");
  expect(await fixture.api.get("Secret", ref("borrowed-job-default-job", "fission"))).toBeDefined();
  const { items } = await fixture.api.request<any>(
    "GET",
    "/apis/networking.k8s.io/v1/namespaces/fission/networkpolicies",
  );
  expect(items[0].spec.ingress).toEqual([
    {
      ports: [{ port: 8889, protocol: "TCP" }],
      from: [
        {
          namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "fission" } },
          podSelector: {
            matchLabels: { "cdktf-fission/job": "borrowed-job", "cdktf-fission/job-namespace": "default" },
          },
        },
      ],
    },
  ]);
});
