/** From a cluster with no Fission to a first call, and back. See doc/testing.md. */
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { connect } from "../../src/cluster/client";
import { InstallingApp } from "../support/installing";

test.each(["static", "dynamic"])(
  "under %s tenancy one deploy installs Fission, and a function in a Tenant answers",
  { timeout: 1_800_000 },
  async (mode) => {
    const { FISSION_TEST_KUBECONFIG: kubeconfig, FISSION_TEST_SOURCE: source } = process.env;
    if (!kubeconfig || !source)
      throw new Error(
        "Set FISSION_TEST_KUBECONFIG to a cluster with no Fission, and FISSION_TEST_SOURCE to a checkout of Fission 1.27.",
      );
    const api = connect({ kubeconfig });
    const crds = async () =>
      (await api.listMetadata("CustomResourceDefinition")).filter(({ name }) => name.endsWith(".fission.io"));
    expect(await crds(), "The cluster must have no Fission.").toEqual([]);

    const chartDirectory = path.join(source, "charts/fission-all");
    const props = {
      version: /^version: (.*)/m.exec(fs.readFileSync(path.join(chartDirectory, "Chart.yaml"), "utf8"))![1],
      chartDirectory,
      crdsDirectory: path.join(source, "crds/v1"),
      deleteCrdsOnDestroy: true,
      values: { tenancy: { mode }, persistence: { enabled: false }, preUpgradeChecks: { enabled: false } },
    };
    const tenants = (...names: string[]) => `for (const name of ${JSON.stringify(names)}) {
    const namespace = new fission.Tenant(shop, name, { name: name + "-${mode}" });
    const environment = new fission.Environment(shop, name + "-python", { namespace, runtime: fission.Runtime.PYTHON, poolSize: 1, terminationGraceSeconds: 1 });
    const code = fission.Code.fromInline("def main():\\n    return '" + name + " answers'", "main.py");
    new fission.Function(shop, name + "-api", { name: "api", namespace, environment, code, verify: true });
  }`;
    const app = new InstallingApp(kubeconfig);
    const call = (name: string) => app.output("cdktf-fission", "invoke", "api", "--namespace", `${name}-${mode}`);

    app.define(props, tenants("red"));
    await app.output("cdktf", "deploy", "*", "--auto-approve");
    expect(await call("red")).toContain("red answers");
    await app.output("cdktf-fission", "diff", "*", "--exit-code");

    // An upgrade of the release, in the deploy that also removes a Tenant.
    app.define({ ...props, values: { ...props.values, kubernetesClientQPS: 201 } }, tenants("blue"));
    await app.output("cdktf", "deploy", "*", "--auto-approve");
    expect(await call("blue")).toContain("blue answers");
    expect(await api.list("Function", { namespace: `red-${mode}` })).toEqual([]);
    await app.output("cdktf-fission", "diff", "*", "--exit-code");

    await app.output("cdktf", "destroy", "*", "--auto-approve");
    expect([await crds(), await api.list("Deployment", { namespace: "fission" })]).toEqual([[], []]);
  },
);
