import { App, Testing, type TerraformStack } from "cdktf";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { folder } from "../support/files";
import { functionIn, newStack, synth, warnings } from "../support/synth";

function installed(props: Partial<fission.InstallationProps> = {}) {
  const app: App = Testing.app();
  const platform = newStack({}, "platform", app);
  const installation = new fission.Installation(platform, "fission", { version: "1.27.0", ...props });
  const values = (): string => synth(platform).resource.helm_release.installation_Release.values.join("\n");
  return { platform, installation, values, shop: newStack({ installation }, "shop", app) };
}

const queue = (stack: TerraformStack, props = {}) =>
  new fission.MessageQueueTrigger(stack, "queue", {
    function: functionIn(stack),
    type: "kafka",
    topic: "t",
    errorTopic: "e",
    ...props,
  });
const tool = (stack: TerraformStack) => functionIn(stack, "tool", { tool: { description: "Adds" } });
const gateway = (stack: TerraformStack) => functionIn(stack).addRoute("/a", { gateway: { name: "edge" } });
const canary = (stack: TerraformStack) => {
  const [from, to] = [functionIn(stack, "from"), functionIn(stack, "to")];
  const weights = [
    { function: from, weight: 100 },
    { function: to, weight: 0 },
  ];
  new fission.Canary(stack, "canary", {
    from,
    to,
    trigger: new fission.HttpTrigger(stack, "route", { path: "/a", weights }),
  });
};

test.each([
  ["canaryDeployment", canary, { prometheus: { serviceEndpoint: "http://prometheus" } }],
  ["gatewayAPI", gateway, {}],
  ["mcp", tool, { authentication: { enabled: true } }],
  ["mqt_keda", queue, {}],
  ["kafka", (stack: TerraformStack) => queue(stack, { keda: false }), { kafka: { brokers: "kafka:9092" } }],
])("%s is switched on by a construct that needs it, and only then", (value, define, given) => {
  const on = `("${value}") = {("enabled") = true}`;
  expect(installed({ values: given }).values()).not.toMatch(on);
  const { shop, values } = installed({ values: given });
  define(shop);
  expect(values()).toMatch(on);
  expect(warnings(shop)).toEqual([]);
});

test.each([
  [tool, /authentication\.enabled to true.*mcp\.allowInsecure/],
  [canary, /prometheus\.serviceEndpoint/],
])("what weakens security, or only the user knows, stops the synth with the choice (%#)", (define, message) => {
  expect(() => define(installed().shop)).toThrow(message);
});

test("a value that is switched off is not overruled", () => {
  expect(() => gateway(installed({ values: { gatewayAPI: { enabled: false } } }).shop)).toThrow(
    /does nothing while gatewayAPI.enabled is false/,
  );
});

test("a stack deploys after its Installation, and takes its version and namespace", () => {
  const { platform, shop } = installed({ version: "1.24.1", namespace: "faas" });
  expect(functionIn(shop).addRoute("/a").url).toBe("http://router.faas/a");
  expect(shop.dependencies).toEqual([platform]);
  expect(() => tool(shop)).toThrow(/needs Fission 1.26 or later, and fissionVersion is 1.24.1/);
});

test("the whole app can be configured with it, as the guide does", () => {
  const app = Testing.app();
  const platform = newStack({}, "platform", app);
  fission.configure(app, { installation: new fission.Installation(platform, "fission", { version: "1.27.0" }) });
  const shop = newStack({}, "shop", app);
  functionIn(shop);
  expect([synth(platform).resource.helm_release !== undefined, platform.dependencies, shop.dependencies]).toEqual([
    true,
    [],
    [platform],
  ]);
});

test.each([
  ["static", ["plain", "team"]],
  ["dynamic", ["plain"]],
  ["cluster", []],
])("under %s tenancy the chart lists %j", (mode, listed) => {
  const { shop, installation } = installed({ values: { tenancy: { mode } } });
  for (const namespace of [new fission.Tenant(shop, "team", { name: "team" }), "plain", "default"])
    new fission.Environment(shop, `env-${shop.node.children.length}`, { runtime: fission.Runtime.NODE, namespace });
  expect(installation.needs.namespaces).toEqual(listed);
});

test.each([
  [{ defaultNamespace: "home", additionalFissionNamespaces: ["default", "team"] }, ["home", "team"]],
  [{ defaultNamespace: "home", functionNamespace: "home" }, []],
  [{ defaultNamespace: "home", functionNamespace: "home", createNamespace: false }, ["home"]],
])("of the namespaces in %j, the chart leaves %j to be created", (values, created) => {
  expect(Object.values(installed({ values }).installation.needs.givenNamespaces)).toEqual(created);
});

test("an upgrade through the escape hatch keeps the passwords too", () => {
  const { platform, installation } = installed();
  const trigger = () => synth(platform).resource.terraform_data.installation_Release_Held.triggers_replace;
  const before = trigger();
  installation.resource.addOverride("depends_on", ["other.resource"]);
  expect(trigger()).toBe(before);
  installation.resource.addOverride("set", [{ name: "debugEnv", value: "${var.debug}" }]);
  expect(trigger()).toContain("var.debug");
});

test("mistakes are named", () => {
  expect(() => installed({ version: "1.27" })).toThrow(/a whole Fission release such as "1.27.0"/);
  expect(() => installed({ crdsDirectory: folder() })).toThrow(/has no fission.io_environments.yaml/);
  expect(() => installed({ chartDirectory: folder() })).toThrow(/has no Chart.yaml/);
  const chartDirectory = folder({ "Chart.yaml": '\uFEFFversion: "1.26.0"\r\nname: fission-all\r\n' });
  expect(() => installed({ chartDirectory })).toThrow(/holds version 1.26.0, and version is 1.27.0/);
  const { platform, shop, installation } = installed();
  expect(() => fission.configure(shop, { installation, fissionVersion: "1.25" })).toThrow(
    /no effect beside installation/,
  );
  functionIn(platform);
  expect(() => synth(platform)).toThrow(/Give the Installation a stack of its own/);
});
