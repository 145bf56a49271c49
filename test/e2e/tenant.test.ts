import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually, ref } from "../local/fixture";
import { saying } from "../support/objects";
import type { Definition } from "../support/project";
import { REAL, useFission } from "../support/scenario";
import { Release } from "../../src/fission/releases";

const fixture = useFission();
const { hasTenants } = fixture;
const tenantOf = (name: string) => fixture.api.get("FissionTenant", { name });

test.runIf(hasTenants)(
  "a Tenant is served, keeps its namespace on destroy, and deletes it only when asked",
  async () => {
    const project = fixture.project("tenancy");
    const jwt = `e30.${Buffer.from(JSON.stringify({ sub: project.id })).toString("base64url")}.c2lnbmF0dXJl`;
    const name = fission.Tenant.nameFromToken(jwt);
    const namespace = () => fixture.api.get("Namespace", { name });
    const app =
      (deleteOnDestroy: boolean, isEmpty = false): Definition =>
      (stack) => {
        const tenant = new fission.Tenant(stack, "tenant", { name, labels: { team: "a" }, deleteOnDestroy });
        if (isEmpty) return;
        fission.configure(stack, { namespace: tenant });
        const environment = new fission.Environment(stack, "node", {
          runtime: fission.Runtime.NODE,
          poolSize: 1,
          terminationGraceSeconds: 1,
        });
        const own = new fission.Function(stack, "own", { environment, code: saying('"mine"') });
        own.addRoute(`/${project.id}`);
        return { result: new fission.Job(stack, "job", { function: own }).result };
      };
    await project.deploy(app(false));
    expect([await fixture.text(`/${project.id}`), project.outputs.result]).toEqual(["mine", "mine"]);
    const { metadata } = (await namespace())!;
    expect(metadata.labels).toMatchObject({ team: "a" });
    expect(JSON.stringify(project.state)).not.toContain(jwt.split(".")[1]);
    await project.expectEmptyPlan();

    await project.deploy(app(true));
    await project.deploy(app(false));
    await project.destroy();
    expect(await tenantOf(name)).toBeUndefined();
    expect((await namespace())?.metadata).toMatchObject({ uid: metadata.uid });
    expect((await namespace())?.metadata.deletionTimestamp).toBeUndefined();

    await project.deploy(app(true, true));
    await project.destroy();
    await eventually(async () => expect(await namespace()).toBeUndefined(), 120_000);
  },
);

test.runIf(hasTenants)("a Tenant takes over the FissionTenant that Fission's controller made first", async () => {
  const project = fixture.project("onboarded");
  const name = project.id;
  await fixture.api.create("Namespace", { metadata: { name, labels: { "fission.io/enabled": "true" } } });
  const { metadata } = await eventually(async () => (await tenantOf(name)) ?? expect.unreachable());
  await project.deploy((stack) => void new fission.Tenant(stack, "tenant", { name }));
  await project.expectEmptyPlan();
  expect((await tenantOf(name))?.metadata.uid).toBe(metadata.uid);
});

test("before Fission 1.27, a Tenant makes its namespace and says which Helm value must list it", async () => {
  const project = fixture.project("static", {
    fissionVersion: Release.of(fixture.version).has("tenant") ? "1.26" : fixture.version,
  });
  const name = project.id;
  const tenant: Definition = (stack) => void new fission.Tenant(stack, "tenant", { name, deleteOnDestroy: true });
  expect(await project.failToDeploy(tenant)).toContain(
    `does not serve the namespace ${name}. Add it to additionalFissionNamespaces`,
  );
  expect(await fixture.api.get("Namespace", { name })).toBeDefined();
  if (REAL) return;

  // What `helm upgrade` does.
  const executor = (await fixture.api.get("Deployment", ref("executor", "fission")))!;
  executor.spec!.template.spec!.containers[0].env!.find(
    (variable) => variable.name === "FISSION_RESOURCE_NAMESPACES",
  )!.value += `,${name}`;
  await fixture.api.replace("Deployment", executor);
  await project.deploy();
});
