import { beforeAll, describe, expect, test } from "vitest";
import * as fission from "../../constructs";
import { type Kind, KINDS, kindsOf } from "../../src/fission/kinds";
import { Release } from "../../src/fission/releases";
import { ref, useCluster } from "../local/fixture";
import { everything } from "../support/everything";
import { inventory } from "../support/inventory";
import { APPLIER, type Definition, Project } from "../support/project";

/** Kubernetes' own types, which props pass through or fill in part. */
const EMBEDDED = /\.(podspec|container|resources|hpaMetrics|hpaBehavior)$/;

/** The spec fields of Fission 1.27 that no prop reaches. doc/architecture.md says why. */
const UNREACHED = [
  "Environment.allowAccessToExternalNetwork",
  "Environment.allowedFunctionsPerContainer",
  "FissionTenant.builderNamespace",
  "FissionTenant.functionNamespace",
  "Function.resources",
  "HTTPTrigger.routeConfig.tls",
  "KubernetesWatchTrigger.functionref.functionweights",
  "KubernetesWatchTrigger.labelselector",
  "MessageQueueTrigger.functionref.functionweights",
  "MessageQueueTrigger.podspec",
  "Package.deployment.oci.digest",
  "Package.source.oci",
  "TimeTrigger.functionref.functionweights",
];

/** The topmost fields of `schema` that none of `values` sets. */
function unsetFields(schema: any, values: any[], path: string): string[] {
  const set = values.filter((value) => value !== undefined && value !== null).flat();
  if (set.length === 0) return [path];
  if (EMBEDDED.test(path)) return [];
  const properties = Object.entries((schema.items ?? schema).properties ?? {});
  return properties.flatMap(([key, field]) =>
    unsetFields(
      field,
      set.map((value) => value[key]),
      `${path}.${key}`,
    ),
  );
}

/** Without nulls, and with whole cores as text: the provider sends those as numbers where the schema takes either. */
const plain = (value: unknown): any =>
  JSON.parse(JSON.stringify(value, (key, item) => (key === "cpu" && item ? String(item) : (item ?? undefined))));

export function conformanceSuite(fissionVersion: string): void {
  const fixture = useCluster({ fissionVersion });
  beforeAll(async () => {
    await fixture.api.create("Secret", { metadata: ref("keys") });
    await fixture.api.create("ConfigMap", { metadata: ref("settings") });
  });

  describe(`every kind on Fission ${fissionVersion} with the ${APPLIER} applier`, () => {
    const applier = APPLIER;
    const app =
      (variant: 1 | 2): Definition =>
      (stack) => {
        everything(stack, fissionVersion, variant);
        if (!Release.of(fissionVersion).has("tenant") || applier !== "kubernetes") return;
        new fission.Tenant(stack, "tenant");
        const environment = fission.Environment.fromName(stack, "existing", `${applier}-python`);
        new fission.Package(stack, "plain", { environment, code: fission.Code.fromInline("x", "main.py") });
      };

    // The provider drops a field that the schema lacks before the server sees it, so ask the server directly.
    async function expectNothingPruned(sent: any[]): Promise<void> {
      const kinds = kindsOf(Release.of(fissionVersion)).filter(
        (kind) =>
          KINDS[kind].writtenBy.includes("stack") &&
          (Release.of(fissionVersion).has("tenant") || kind !== "CanaryConfig"),
      );
      expect(new Set(sent.map(({ kind }) => kind))).toEqual(new Set(kinds));
      for (const manifest of sent) {
        const stored = await fixture.api.get(manifest.kind as Kind, manifest.metadata);
        expect(plain(stored), `${manifest.kind} ${manifest.metadata.name}`).toMatchObject(manifest);
      }
    }

    async function unreachedFields(sent: any[]): Promise<string[]> {
      const crds = await fixture.api.list("CustomResourceDefinition");
      const unreached = crds
        .filter(({ spec }) => spec.group === "fission.io")
        .flatMap(({ spec }) => {
          const schema = spec.versions[0].schema?.openAPIV3Schema?.properties?.spec;
          const specs = sent.filter(({ kind }) => kind === spec.names.kind).map((manifest) => manifest.spec);
          return unsetFields(schema, specs, spec.names.kind);
        });
      // Uploads and URLs fill a source as they do a deployment.
      return unreached.filter((field) => !/^Package\.source\.(url|checksum)$/.test(field)).sort();
    }

    test("is admitted whole, plans nothing, takes changed props, and leaves a canary's weights to its controller", async () => {
      const project = new Project(fixture.cluster, applier, { fissionVersion, applier, hasResidentProviders: true });
      await project.deploy(app(1));
      await project.expectEmptyPlan();
      if (applier === "kubernetes") {
        const sent = project.state.resources
          .filter(({ type }: any) => type === "kubernetes_manifest")
          .flatMap(({ instances }: any) => instances.map(({ attributes }: any) => plain(attributes.manifest.value)));
        await expectNothingPruned(sent);
        if (Release.of(fissionVersion).has("tenant")) expect(await unreachedFields(sent)).toEqual(UNREACHED);
      }

      const route = ref(`${applier}-weighted`);
      const weights = async () => (await fixture.api.get("HTTPTrigger", route))?.spec.functionref.functionweights;
      const [declared, shifted] = [100, 60].map((share) => ({
        [`${applier}-stable`]: share,
        [`${applier}-next`]: 100 - share,
      }));
      expect(await weights()).toEqual(declared);
      // As Fission's canary controller does: it writes the whole object back.
      const trigger = (await fixture.api.get("HTTPTrigger", route))!;
      await fixture.api.replace("HTTPTrigger", {
        ...trigger,
        spec: { ...trigger.spec, functionref: { ...trigger.spec.functionref, functionweights: shifted } },
      });
      const hasCanary = Release.of(fissionVersion).has("canary");
      if (hasCanary) await project.expectEmptyPlan();

      await project.deploy(app(2));
      await project.expectEmptyPlan();
      expect(await weights()).toEqual(hasCanary ? shifted : declared);
      const { spec } = (await fixture.api.get("HTTPTrigger", route))!;
      expect([spec.methods, spec.host, spec.createingress, spec.keepPrefix, spec.corsConfig]).toEqual([
        ["PUT"],
        "",
        false,
        undefined,
        undefined,
      ]);
      const stable = (await fixture.api.get("Function", ref(`${applier}-stable`)))!.spec;
      expect([stable.secrets, stable.retainPods, stable.onceOnly]).toEqual([undefined, undefined, undefined]);
      if (hasCanary)
        expect(stable.tool?.inputSchema).toEqual({ type: "object", properties: { b: { enum: [1, "two"] } } });
      const environment = (await fixture.api.get("Environment", ref(`${applier}-python`)))!;
      expect([environment.metadata.labels, environment.spec.runtime.container]).toEqual([undefined, undefined]);
      expect(environment.metadata.annotations).toEqual({
        "example.com/note": "note ${2}",
        "cdktf-fission/stack": applier,
        "cdktf-fission/state": expect.stringMatching(/^\w{10}$/),
      });
      expect(plain(environment.spec.resources?.limits)).toEqual({ memory: "1Gi", cpu: "1" });

      await project.destroy();
      expect(await inventory(fixture.api, applier)).toEqual([]);
    });
  });
}
