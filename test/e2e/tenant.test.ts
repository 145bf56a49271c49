import { describe, expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually, ref, useCluster } from "../local/fixture";
import { saying } from "../support/objects";
import { APPLIER, type Definition, Project } from "../support/project";

const fixture = useCluster();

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
    const project = new Project(fixture.cluster, "tenancy", { applier: APPLIER });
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
