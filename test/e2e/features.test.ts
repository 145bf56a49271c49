/** What the cluster would admit and never act on does not deploy. */
import { type TerraformStack, TerraformVariable } from "cdktf";
import { expect, onTestFinished, test } from "vitest";
import * as fission from "../../constructs";
import { ref } from "../local/fixture";
import { cli } from "../support/background";
import { deployerWith } from "../support/deployer";
import { inventory } from "../support/inventory";
import { REAL, Scenario, useFission } from "../support/scenario";

const real = REAL && useFission();

function define(stack: TerraformStack): void {
  const [old, next] = ["old", "next"].map((name) => fission.Function.fromName(stack, name, name));
  const weights = [
    { function: old, weight: 100 },
    { function: next, weight: 0 },
  ];
  const trigger = new fission.HttpTrigger(stack, "route", { path: `/${stack.node.id}`, weights });
  new fission.Canary(stack, "canary", { trigger, from: old, to: next });
  old.addRoute(`/${stack.node.id}/edge`, { gateway: { name: "edge" } });
  new fission.ContainerFunction(stack, "tool", {
    image: "example.invalid/tool",
    port: 80,
    verify: false,
    tool: { description: "Adds" },
  });
}

const REFUSALS = [
  /canary: a Canary would not work.*canaryDeployment.enabled/,
  /gatewayAPI.enabled/,
  /tool: .*mcp.enabled/,
];

test.runIf(REAL)("a default install refuses a Canary, a gateway and a tool, and gets none of them", async () => {
  const project = real!.project("lacks");
  const failure = await project.failToDeploy(define);
  for (const refusal of REFUSALS) expect(failure).toMatch(refusal);
  expect((await inventory(real!.api, project.id)).filter((name) => !name.startsWith("secrets/"))).toEqual([]);
});

test.skipIf(REAL)(
  "each is refused by name before anything is written, and `list` says so of one that is there",
  async () => {
    const fixture = await new Scenario("1.27").start({ fissionVersion: "1.27", crdsDirectory: "" });
    onTestFinished(() => fixture.stop());
    const { api } = fixture;
    const withQueue = (stack: TerraformStack) => {
      define(stack);
      new fission.MessageQueueTrigger(stack, "queue", {
        function: fission.Function.fromName(stack, "idle", "idle"),
        type: "redis",
        topic: "a",
      });
    };
    const earlier = fixture.project("earlier");
    await earlier.deploy(withQueue);
    expect((await cli(fixture, "list")).stdout).toMatch(/Canary \S+ \(pending\): next has 0% of \S+-route/);

    for (const name of ["canaryconfig", "mcp"]) await api.delete("Deployment", ref(name, "fission"));
    const router = (await api.get("Deployment", ref("router", "fission")))!;
    const [container] = router.spec!.template.spec!.containers;
    container.env = [
      ...container.env!.filter(({ name }) => name !== "GATEWAY_API_ENABLED"),
      { name: "AUTHENTICATION_ENABLED", value: "true" },
    ];
    await api.replace("Deployment", router);
    await api.delete("CustomResourceDefinition", { name: "scaledobjects.keda.sh" });
    const project = fixture.project("lacks");
    const failure = await project.failToDeploy(withQueue);
    for (const refusal of [
      ...REFUSALS,
      /queue: a queue trigger would not work.*Install KEDA/,
      /queue: .*asks for a login/,
    ])
      expect(failure).toMatch(refusal);
    expect((await inventory(api, project.id)).filter((name) => !name.startsWith("secrets/"))).toEqual([]);
    await fixture.project("off").deploy((stack) => {
      const enabled = new TerraformVariable(stack, "edge", { type: "bool", default: false }).booleanValue;
      fission.Function.fromName(stack, "idle", "idle").addRoute("/off", { gateway: { name: "edge" }, enabled });
    });
    await api.delete("Pod", ref("mcp-sign", "fission"));
    const least = fixture.project("least", { hasResidentProviders: false });
    least.options.kubeconfigPath = await deployerWith(fixture, least.id, [
      {
        kind: "ClusterRole",
        metadata: { name: least.id },
        rules: [{ apiGroups: ["", "fission.io", "apiextensions.k8s.io"], resources: ["*"], verbs: ["*"] }],
      },
    ]);
    expect(await least.failToDeploy(define)).toMatch(/^(?!.*canaryDeployment).*tool: .*mcp.enabled/s);
    const { stdout, stderr } = await cli(fixture, "list");
    expect(stdout).toMatch(/Canary \S+ \(not served\).*\n +Set canaryDeployment.enabled/);
    expect(stderr).toMatch(/-queue": nothing reads its queue. Install KEDA/);
    expect((await cli(fixture, "runs")).stderr).toMatch(/needs Fission 1.28 and later. Set workflows.enabled/);
  },
);
