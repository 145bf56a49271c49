/** From a cluster with no Fission to a first call, and back. See doc/testing.md. */
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { connect } from "../../src/cluster/api/client";
import { forward } from "../../src/cluster/api/port-forward";
import { eventually } from "../local/fixture";
import { InstallingApp } from "../support/installing";

async function emptyCluster(values: object) {
  const { FISSION_TEST_KUBECONFIG: kubeconfig, FISSION_TEST_SOURCE: source } = process.env;
  if (!kubeconfig || !source)
    throw new Error(
      "Set FISSION_TEST_KUBECONFIG to a cluster with no Fission, and FISSION_TEST_SOURCE to a checkout of Fission.",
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
    values: { ...values, persistence: { enabled: false }, preUpgradeChecks: { enabled: false } },
  };
  return { api, crds, props, app: new InstallingApp(kubeconfig) };
}

test.each(["static", "dynamic"])(
  "under %s tenancy one deploy installs Fission, and a function in a Tenant answers",
  { timeout: 1_800_000 },
  async (mode) => {
    const { api, crds, app, props } = await emptyCluster({ tenancy: { mode } });
    const tenants = (...names: string[]) => `for (const name of ${JSON.stringify(names)}) {
    const namespace = new fission.Tenant(shop, name, { name: name + "-${mode}" });
    const environment = new fission.Environment(shop, name + "-python", { namespace, runtime: fission.Runtime.PYTHON, poolSize: 1, terminationGraceSeconds: 1 });
    const code = fission.Code.fromInline("def main():\\n    return '" + name + " answers'", "main.py");
    new fission.Function(shop, name + "-api", { name: "api", namespace, environment, code, verify: true });
  }`;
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

const PREVIEW_TAG = process.env.FISSION_TEST_PREVIEW_TAG;

test.runIf(PREVIEW_TAG)(
  "the preview installs with what background work needs, and upgrades",
  { timeout: 1_800_000 },
  async () => {
    const { app, crds, props } = await emptyCluster({ imageTag: PREVIEW_TAG, fetcher: { imageTag: PREVIEW_TAG } });
    const counting = (step: number) => `
    const environment = new fission.Environment(shop, "python", { runtime: fission.Runtime.PYTHON, poolSize: 1, terminationGraceSeconds: 1 });
    const code = fission.Code.fromInline("def main(state):\\n    return str(state.update('n', lambda n: (n or 0) + ${step}))", "main.py");
    const done = new fission.Topic(shop, "done");
    const count = new fission.Function(shop, "count", { environment, code, state: true, async: { onSuccess: done }, verify: true });
    done.subscribe(count);
    new fission.Workflow(shop, "flow", { steps: [fission.Step.call(count)] });`;
    for (const [step, total] of [
      [1, 1],
      [10, 11],
    ]) {
      app.define(
        { ...props, version: "1.28.0", values: { ...props.values, kubernetesClientQPS: 200 + step } },
        counting(step),
      );
      await app.output("cdktf", "deploy", "*", "--auto-approve");
      await app.output("cdktf-fission", "invoke", "shop-flow");
      await eventually(async () =>
        expect(await app.output("cdktf-fission", "state", "shop-count", "n")).toContain(`${total}\n`),
      );
      await app.output("cdktf-fission", "diff", "*", "--exit-code");
    }
    expect(await crds()).toHaveLength(13);
    expect(await app.output("cdktf-fission", "doctor")).toContain("1.28 (preview)");
    await app.output("cdktf", "destroy", "*", "--auto-approve");
  },
);

test(
  "with standbys, a login and its own default namespace, Fission installs and upgrades",
  { timeout: 1_800_000 },
  async () => {
    const pair = { replicas: 2, leaderElection: { enabled: true } };
    const { api, app, props } = await emptyCluster({
      defaultNamespace: "home",
      authentication: { enabled: true },
      executor: pair,
      buildermgr: pair,
      timer: pair,
    });
    const functionIn = (namespace: string) => `
    fission.configure(shop, { namespace: "${namespace}" });
    const environment = new fission.Environment(shop, "python", { runtime: fission.Runtime.PYTHON, poolSize: 1, terminationGraceSeconds: 1 });
    const code = fission.Code.fromInline("def main():\\n    return '${namespace}'", "main.py");
    new fission.Function(shop, "api", { environment, code, verify: true }).addRoute("/${namespace}");`;
    const secret = async () => (await api.get("Secret", { name: "router", namespace: "fission" }))!.data!;
    const ask = async (route: string, request: RequestInit): Promise<string> => {
      const router = await forward(api, { namespace: "fission", labelSelector: "svc=router", port: 8888 });
      return fetch(router.url + route, request)
        .then((response) => response.text())
        .finally(() => router.close());
    };

    app.define(props, functionIn("home"));
    let printed = await app.output("cdktf", "deploy", "*", "--auto-approve");
    const drawn = await secret();
    const body = JSON.stringify({ username: "admin", password: atob(drawn.password) });
    const logIn = async () => ({
      authorization: `Bearer ${JSON.parse(await ask("/auth/login", { method: "POST", body })).accesstoken}`,
    });
    expect(await ask("/home", { headers: await logIn() })).toBe("home");

    // Only a new executor and a new router know this namespace.
    app.define(props, functionIn("away"));
    printed += await app.output("cdktf", "deploy", "*", "--auto-approve");
    expect(await secret()).toEqual(drawn);
    expect(await ask("/away", { headers: await logIn() })).toBe("away");
    for (const value of [drawn.password, drawn.jwtSigningKey]) {
      expect(printed).not.toContain(value);
      expect(printed).not.toContain(atob(value));
    }
    await app.output("cdktf-fission", "diff", "*", "--exit-code");
    await app.output("cdktf", "destroy", "*", "--auto-approve");
  },
);
