/** The Installation through the real helm provider, with a chart that writes down its values and draws passwords as Fission's does. */
import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { kindsOf } from "../../src/fission/kinds";
import { Release } from "../../src/fission/releases";
import { generateCrds } from "../../src/local/control-plane/crds";
import { ref, useCluster } from "../local/fixture";
import { folder } from "../support/files";
import { InstallingApp } from "../support/installing";
import { serve } from "../unit/mock-cluster";

const fixture = useCluster();

const chartWith = (word: string) =>
  folder({
    "Chart.yaml": "apiVersion: v2\r\nname: fission-all\r\nversion: 1.27.0\r\n",
    "templates/values.yaml": `apiVersion: v1
kind: ConfigMap
metadata: { name: given }
data: { word: ${word}, values: {{ .Values | toJson | quote }} }
---
apiVersion: v1
kind: Secret
metadata: { name: router, annotations: { helm.sh/hook: "pre-install,pre-upgrade" } }
stringData: { password: {{ randAlphaNum 20 | quote }}, jwtSigningKey: {{ randAlphaNum 20 | quote }} }
{{- range append .Values.additionalFissionNamespaces .Values.defaultNamespace }}
---
apiVersion: v1
kind: ConfigMap
metadata: { name: served, namespace: {{ . }} }
{{- end }}
`,
  });
const crdFiles = Object.fromEntries(
  generateCrds(Release.of("1.27")).map((crd) => [
    `fission.io_${crd.spec!.names.plural}.yaml`,
    `---\n${dump({ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", ...crd }, { skipInvalid: true })}`,
  ]),
);

const given = async () => (await fixture.api.get("ConfigMap", ref("given", "fission")))?.data;
const passwords = async () => (await fixture.api.get("Secret", ref("router", "fission")))!.data!;
const fissionCrds = async () =>
  (await fixture.api.listMetadata("CustomResourceDefinition")).filter(({ name }) => name.endsWith(".fission.io"));

test("it deploys first with what the app needs, follows edits, and leaves the CRDs unless told", async () => {
  const app = new InstallingApp(fixture.cluster.kubeconfigPath);
  const values = {
    note: "${text} %{stays}: ü",
    defaultNamespace: "home",
    additionalFissionNamespaces: ["kube-public", "listed"],
  };
  const props = { version: "1.27.0", values, chartDirectory: chartWith("one"), crdsDirectory: folder(crdFiles) };
  app.define(
    props,
    `fission.configure(shop, { applier: "kubectl" });
    fission.configure(shop, { namespace: new fission.Tenant(shop, "team", { name: "team" }) });
    const environment = new fission.Environment(shop, "node", { runtime: fission.Runtime.NODE });
    const code = fission.Code.fromInline('module.exports = async () => ({ status: 200, body: "installed" });', "main.js");
    new fission.Function(shop, "api", { environment, code }).addRoute("/api", { gateway: { name: "edge" } });`,
  );
  await app.output("cdktf", "deploy", "*", "--auto-approve");
  expect(await fixture.text("/api")).toBe("installed");
  expect(JSON.parse((await given())!.values)).toEqual({
    note: values.note,
    defaultNamespace: "home",
    additionalFissionNamespaces: ["kube-public", "listed", "team"],
    analytics: false,
    gatewayAPI: { enabled: true },
    serviceMonitor: { enabled: false },
    podMonitor: { enabled: false },
  });
  await app.output("cdktf-fission", "diff", "*", "--exit-code");

  // The Tenant goes, a Prometheus Operator comes, the chart is edited, and the CRDs come from a mirror.
  const names = { kind: "ServiceMonitor", plural: "servicemonitors" };
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }];
  const spec = { group: "monitoring.coreos.com", scope: "Namespaced", names, versions };
  await fixture.api.create("CustomResourceDefinition", {
    metadata: { name: "servicemonitors.monitoring.coreos.com" },
    spec,
  });
  const mirror = await serve(({ url }, response) =>
    response.setHeader("content-type", "text/plain").end(crdFiles[url!.slice("/crds/".length)]),
  );
  const edited = {
    ...props,
    chartDirectory: chartWith("two"),
    crdsDirectory: undefined,
    crdsUrl: `${mirror.url}/crds`,
  };
  app.define(
    edited,
    `fission.configure(shop, { applier: "kubectl" }); new fission.Environment(shop, "node", { runtime: fission.Runtime.NODE });`,
  );
  const drawn = await passwords();
  await app.output("cdktf-fission", "deploy", "*", "--auto-approve");
  expect(await passwords()).toEqual(drawn);
  const { word, values: later } = (await given())!;
  expect([word, JSON.parse(later)]).toMatchObject([
    "two",
    { additionalFissionNamespaces: ["kube-public", "listed", "default", "team"], serviceMonitor: { enabled: true } },
  ]);
  expect(JSON.parse(later).gatewayAPI).toBeUndefined();

  await app.output("cdktf", "destroy", "*", "--auto-approve");
  expect(await given()).toBeUndefined();
  expect(await fissionCrds()).toHaveLength(kindsOf(Release.of("1.27")).length);
  expect(await fixture.api.get("Namespace", { name: "team" })).toMatchObject({ status: { phase: "Active" } });

  // A first install that fails halfway does not stand in the way of the next.
  app.define({ ...props, values: { ...values, defaultNamespace: "absent", functionNamespace: "absent" } }, "");
  expect((await app.run("cdktf-fission", "deploy", "platform", "--auto-approve")).output).toContain(
    '"absent" not found',
  );
  app.define({ ...props, deleteCrdsOnDestroy: true }, "");
  await app.output("cdktf-fission", "deploy", "platform", "--auto-approve");
  await app.output("cdktf", "destroy", "platform", "--auto-approve");
  expect(await fissionCrds()).toEqual([]);
});
