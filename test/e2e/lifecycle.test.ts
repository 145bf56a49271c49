import { describe, expect, test } from "vitest";
import * as fission from "../../constructs";
import { answering, eventually, ref, useCluster } from "../local/fixture";
import { inventory } from "../support/inventory";
import { APPLIERS, type Definition, Project } from "../support/project";
import { callDuring } from "../support/traffic";

const fixture = useCluster();
const saying = (text: string) => fission.Code.fromInline(answering(text)["main.js"] as string, "main.js");

async function uids(name: string, namespace?: string): Promise<unknown[]> {
  const kinds = ["Environment", "Function", "HTTPTrigger"] as const;
  return Promise.all(kinds.map(async (kind) => (await fixture.api.get(kind, ref(name, namespace)))!.metadata.uid));
}

describe.each(APPLIERS)("with the %s applier", (applier) => {
  test("adoption keeps the objects, rolls the declared code out and then plans nothing", async () => {
    const name = `legacy-${applier}`;
    await fixture.serve(name, { files: answering('"old"') });
    const before = await uids(name);
    const project = new Project(fixture.cluster, `adopting-${applier}`, { applier });
    await project.synth((stack) => {
      const id = `default/${name}`;
      const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE }).adopt(id);
      const code = new fission.Package(stack, "code", { environment, code: saying('"new"') }).adopt(id);
      new fission.Function(stack, "function", { package: code }).adopt(id).addRoute(`/${name}`).adopt(id);
    });
    const answers = await callDuring(`${fixture.cluster.routerUrl}/${name}`, () =>
      project.deploy().then(() => fixture.settle()),
    );
    expect(Object.keys(answers).sort()).toEqual(["200 new", "200 old"]);
    expect(await uids(name)).toEqual(before);
    await project.expectEmptyPlan();
    await project.destroy();
    expect(await inventory(fixture.api, name)).toEqual([]);
  });
});

test("switching the applier there and back deletes no Function or route, fails no call and runs no Job", async () => {
  const project = new Project(fixture.cluster, "switching");
  const app: Definition = (stack) => {
    const environment = new fission.Environment(stack, "node", { name: "switched", runtime: fission.Runtime.NODE });
    const job = new fission.Job(stack, "job", { environment, code: saying("String(Math.random())") });
    const api = new fission.Function(stack, "api", {
      name: "switched",
      environment,
      code: saying("process.env.WORD"),
      env: { WORD: "up" },
    });
    api.addSchedule("@yearly", { enabled: false });
    return { url: api.addRoute("/switched", { name: "switched" }).url, result: job.result };
  };
  await project.deploy(app);
  const [before, outputs, objects] = [await uids("switched"), project.outputs, await inventory(fixture.api, "switch")];

  const steps: fission.ConfigureOptions[] = [
    { applier: "kubectl", previousApplier: "kubernetes" },
    { applier: "kubernetes", previousApplier: "kubectl" },
  ];
  const answers = await callDuring(outputs.url, async () => {
    for (const step of steps) {
      project.options = step;
      await project.deploy(app);
      project.options = { applier: step.applier };
      await project.expectEmptyPlan(app);
    }
  });
  expect(Object.keys(answers)).toEqual(["200 up"]);
  expect([await uids("switched"), project.outputs]).toEqual([before, outputs]);
  expect(await inventory(fixture.api, "switch")).toHaveLength(objects.length);
});

describe("a Tenant", () => {
  const jwt = `e30.${Buffer.from('{"sub":"user-1"}').toString("base64url")}.c2lnbmF0dXJl`;
  const name = fission.Tenant.nameFromToken(jwt);
  const app =
    (deleteOnDestroy: boolean): Definition =>
    (stack) => {
      const tenant = new fission.Tenant(stack, "tenant", {
        name: fission.Tenant.nameFromToken(jwt),
        labels: { team: "a" },
        deleteOnDestroy,
      });
      fission.configure(stack, { namespace: tenant });
      const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE });
      const own = new fission.Function(stack, "own", { environment, code: saying('"mine"') });
      return { result: new fission.Job(stack, "job", { function: own }).result, url: own.addRoute("/tenant").url };
    };
  const namespace = () => fixture.api.get("Namespace", { name });

  test("is served, keeps its namespace on destroy, and deletes it only when asked", async () => {
    const project = new Project(fixture.cluster, "tenancy");
    await project.deploy(app(false));
    expect([await fixture.text("/tenant"), project.outputs.result]).toEqual(["mine", "mine"]);
    const { metadata } = (await namespace())!;
    expect(metadata.labels).toMatchObject({ team: "a" });
    expect(JSON.stringify(project.state)).not.toContain(jwt.split(".")[1]);
    await project.expectEmptyPlan();

    await project.deploy(app(true));
    await project.deploy(app(false));
    await project.destroy();
    expect(await fixture.api.list("FissionTenant")).toEqual([]);
    expect((await namespace())?.metadata).toMatchObject({ uid: metadata.uid });
    expect((await namespace())?.metadata.deletionTimestamp).toBeUndefined();

    await project.deploy(app(true));
    await project.destroy();
    await eventually(async () => expect(await namespace()).toBeUndefined());
  });

  test("before Fission 1.27, makes its namespace and says which Helm value must list it", async () => {
    const project = new Project(fixture.cluster, "static", { fissionVersion: "1.26" });
    const tenant: Definition = (stack) => void new fission.Tenant(stack, "tenant", { name: "team-b" });
    expect(await project.failToDeploy(tenant)).toContain(
      "does not serve the namespace team-b. Add it to additionalFissionNamespaces",
    );
    expect(await fixture.api.get("Namespace", { name: "team-b" })).toBeDefined();

    // What `helm upgrade` does.
    const executor = (await fixture.api.get("Deployment", ref("executor", "fission")))!;
    executor.spec!.template.spec!.containers[0].env!.find(
      (variable) => variable.name === "FISSION_RESOURCE_NAMESPACES",
    )!.value += ",team-b";
    await fixture.api.replace("Deployment", executor);
    await project.deploy();
  });
});
