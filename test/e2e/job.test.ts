import { DataResource, TerraformVariable } from "cdktf";
import { beforeEach, expect, test } from "vitest";
import * as fission from "../../constructs";
import { LABELS } from "../../src/fission/labels";
import { Release } from "../../src/fission/releases";
import { eventually } from "../local/fixture";
import { useCounter } from "../support/counter";
import { inventory } from "../support/inventory";
import type { Definition } from "../support/project";
import { useFission } from "../support/scenario";
import { request } from "../support/requests";

const fixture = useFission();
const runs = useCounter();
beforeEach(() => {
  runs.take();
  runs.reply = "";
});

interface Release extends Pick<fission.JobProps, "runId" | "rerunOnCodeChange" | "timeoutSeconds"> {
  readonly code?: string;
  readonly word?: string;
}

/** The migration reports each run, and the reply tells it how to end. */
const app =
  ({ code = "v1", word = "a", ...props }: Release): Definition =>
  (stack) => {
    const node = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, poolSize: 1 });
    const start = `setTimeout(() => fetch("${runs.url}", { method: "POST", body: "database" }), 1000)`;
    const slowDatabase = new DataResource(stack, "database", {
      provisioners: [{ type: "local-exec", command: start, interpreter: [process.execPath, "-e"] }],
    });
    const migrate = new fission.Job(stack, "migrate", {
      environment: node,
      code: fission.Code.fromInline(
        `module.exports = async ({ request }) => {
          const report = "${code} " + request.body.word;
          const trouble = await (await fetch("${runs.url}", { method: "POST", body: report })).text();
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
    api.addRoute(`/${stack.node.id}`);
    if (props.timeoutSeconds) api.addRoute(`/${stack.node.id}/gated`, { dependsOn: [migrate] });
    return { result: migrate.result };
  };

const ownedBy = <T extends { metadata: { name: string } }>(id: string, objects: T[]): T[] =>
  objects.filter(({ metadata }) => metadata.name.startsWith(id));

test("a Job runs once, after its database, unprivileged and with no public route, and its result configures a function", async () => {
  const project = fixture.project("once");
  const { id } = project;
  await project.deploy(app({}));
  expect(runs.take()).toEqual(["database", "v1 a"]);
  expect([project.outputs.result, await fixture.text(`/${id}`)]).toEqual(["v1 a", "[v1 a]"]);

  const routes = ownedBy(id, await fixture.api.list("HTTPTrigger"));
  expect(routes.map(({ spec }) => spec.functionref.name)).toEqual([`${id}-api`]);
  const [own] = ownedBy(`${id}-migrate`, await fixture.api.list("Function"));
  if (Release.of(fixture.version).has("internalRouter")) {
    expect(await fixture.status(`/fission-function/${own.metadata.name}`, { method: "POST" })).toBe(404);
  }

  const [job] = ownedBy(id, await fixture.api.list("Job", { namespace: "default" }));
  const securityContext = {
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: { drop: ["ALL"] },
  };
  expect(job.spec?.template.spec).toMatchObject({
    securityContext: { runAsNonRoot: true, runAsUser: 65534 },
    containers: [{ securityContext }],
  });
  const may = async (verb: string, name?: string) => {
    const user = `system:serviceaccount:default:${job.spec?.template.spec?.serviceAccountName}`;
    const spec = { user, resourceAttributes: { namespace: "default", resource: "secrets", verb, name } };
    return (await request(fixture.api, "POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })).status
      .allowed;
  };
  const [{ metadata: record }] = ownedBy(
    `${id}-migrate-job`,
    await fixture.api.list("Secret", { namespace: "default" }),
  );
  expect([
    await may("patch", record.name),
    await may("get", "fission-internal-auth"),
    await may("list"),
    await may("create"),
    await may("delete", record.name),
  ]).toEqual([true, false, false, false, false]);

  // Nor does a deleted Kubernetes Job run it again.
  await project.expectEmptyPlan(app({}));
  await request(
    fixture.api,
    "DELETE",
    `/apis/batch/v1/namespaces/default/jobs/${job.metadata.name}?propagationPolicy=Background`,
  );
  await project.deploy();
  expect([runs.take(), project.outputs.result]).toEqual([[], "v1 a"]);
});

test("a Job runs again for a changed payload, a raised runId, and changed code unless rerunOnCodeChange is false or it ran before", async () => {
  const project = fixture.project("again");
  const runsOf = async (release: Release) => (await project.deploy(app(release)), runs.take());
  expect([await runsOf({ runId: 0 }), project.outputs.result]).toEqual([["database"], ""]);
  await project.expectEmptyPlan();
  expect(await runsOf({ runId: 1 })).toEqual(["v1 a"]);

  const word = '${x} %{y} $(HOME) $$ "é"';
  expect(await runsOf({ runId: 1, word })).toEqual([`v1 ${word}`]);
  expect(await fixture.text(`/${project.id}`)).toBe(`[v1 ${word}]`);
  expect(await runsOf({ runId: 2, word })).toEqual([`v1 ${word}`]);
  expect(await runsOf({ runId: 2, word, code: "v2" })).toEqual([`v2 ${word}`]);
  expect(await runsOf({ runId: 2, word, code: "v3", rerunOnCodeChange: false })).toEqual([]);
  expect(project.outputs.result).toBe(`v2 ${word}`);

  const refusal = await project.failToDeploy(app({ runId: 2, word }));
  expect(refusal).toMatch(/migrate: this code ran before.* raise runId to 3 .* set rerunOnCodeChange to false/);
  expect([runs.take(), await fixture.text(`/${project.id}`)]).toEqual([[], `[v2 ${word}]`]);
  expect(await runsOf({ runId: 3, word })).toEqual([`v1 ${word}`]);

  // A skip forgets nothing, and a refusal does not stand in the way of a destroy.
  await project.deploy(app({ runId: 0, word }));
  expect(await project.failToDeploy(app({ runId: 3, word, code: "v2" }))).toContain("raise runId to 4");
  await project.destroy();
  expect(runs.take()).toEqual([]);
});

test("a Job's failure ends the deploy and holds back what waits, and each next deploy tries once more", async () => {
  const project = fixture.project("failing");
  const { id } = project;
  runs.reply = "fail";
  const failure = await project.failToDeploy(app({ timeoutSeconds: 60 }));
  expect(failure).toContain(`${id}/migrate: the Job failed`);
  expect(failure).toContain(`Status 503. The response: the table is locked ${"x".repeat(1980)} `);
  expect(failure).not.toContain("BEYOND");
  expect(failure).toMatch(new RegExp(`cdktf-fission logs ${id}-migrate-\\w+ --namespace default`));
  expect(runs.take()).toEqual(["database", "v1 a"]);
  expect(await fixture.status(`/${id}/gated`)).toBe(404);

  runs.reply = "hang";
  // Long enough for a pod to start, which a real router counts too.
  expect(await project.failToDeploy(app({ timeoutSeconds: 15 }))).toContain(
    "Status 500. The function passed timeoutSeconds",
  );
  expect(runs.take()).toHaveLength(1);
  runs.reply = "";
  await project.deploy();
  expect(runs.take()).toHaveLength(1);
  await eventually(async () => expect(await fixture.status(`/${id}/gated`)).toBe(200));
  await project.expectEmptyPlan();

  runs.reply = "fail";
  await project.failToDeploy(app({ runId: 2, timeoutSeconds: 15 }));
  await project.destroy();
  expect(runs.take()).toHaveLength(1);
  expect(await inventory(fixture.api, id)).toEqual([]);
});

test("a Job runs an existing Function's code from Fission's namespace, with a run id and a payload from variables", async () => {
  const project = fixture.project("borrowed");
  const networkPolicy = Release.of(fixture.version).has("internalRouter");
  await project.synth((stack) => {
    const python = new fission.Environment(stack, "python", { runtime: fission.Runtime.PYTHON, poolSize: 0 });
    const source =
      'import os, flask\ndef main():\n    return os.environ["GREETING"] + flask.request.get_data(as_text=True)\n';
    const greet = new fission.Function(stack, "greet", {
      environment: python,
      code: fission.Code.fromInline(source, "main.py"),
      env: { GREETING: "hello " },
    });
    const runId = new TerraformVariable(stack, "run", { type: "number", default: 0 }).numberValue;
    const payload = new TerraformVariable(stack, "who", { default: "$(world)", sensitive: true }).stringValue;
    const job = new fission.Job(stack, "job", {
      function: greet,
      runId,
      payload,
      driverNamespace: "fission",
      networkPolicy,
    });
    return { result: job.result };
  });
  await project.deploy(undefined, "-var=run=0");
  expect(project.outputs.result).toBe("");
  await project.deploy(undefined, "-var=run=1");
  expect(project.outputs.result).toBe("hello $(world)");
  expect(
    ownedBy(`${project.id}-job-default-job`, await fixture.api.list("Secret", { namespace: "fission" })),
  ).toHaveLength(1);
  if (!networkPolicy) return;
  const { items } = await request(fixture.api, "GET", "/apis/networking.k8s.io/v1/namespaces/fission/networkpolicies");
  expect(ownedBy<any>(project.id, items)[0].spec.ingress).toEqual([
    {
      ports: [{ port: 8889, protocol: "TCP" }],
      from: [
        {
          namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "fission" } },
          podSelector: {
            matchLabels: { [LABELS.job]: `${project.id}-job`, "cdktf-fission/job-namespace": "default" },
          },
        },
      ],
    },
  ]);
});
