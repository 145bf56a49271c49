/** What Fission would accept and then not do. Each is refused, warned of, or written in a way that works. */
import { Testing, type TerraformStack } from "cdktf";
import { describe, expect, test } from "vitest";
import * as fission from "../../constructs";
import { environmentIn, functionIn, manifests, newStack, PYTHON_CODE, synth, warnings } from "../support/synth";

const cors = { allowOrigins: ["https://a.example.com"] };

function canaryIn(stack: TerraformStack, stepPercent: number): void {
  const [from, to] = ["from", "to"].map((id) => functionIn(stack, id));
  const weights = [
    { function: from, weight: 100 },
    { function: to, weight: 0 },
  ];
  const trigger = new fission.HttpTrigger(stack, "route", { path: "/a", weights });
  new fission.Canary(stack, "canary", { trigger, from, to, stepPercent });
}

function secondSchedule(stack: TerraformStack, name?: string): void {
  const fn = functionIn(stack);
  fn.addSchedule("@daily");
  fn.addSchedule("@hourly", { name });
}

function twoRoutes(stack: TerraformStack, second: fission.CorsOptions): void {
  const fn = functionIn(stack);
  fn.addRoute("/a", { cors });
  fn.addRoute("/a", { name: "put", methods: ["PUT"], cors: second });
}

const queueIn = (stack: TerraformStack, isFaulty: boolean) =>
  new fission.MessageQueueTrigger(stack, "queue", {
    function: functionIn(stack),
    type: "redis",
    topic: "a",
    privateRoute: !isFaulty,
  });

const scaling = (stack: TerraformStack, cpu?: number) =>
  functionIn(stack, "fn", { executor: fission.Executor.deployment({ maxScale: 3 }), cpu });

type Declare = (stack: TerraformStack, isFaulty: boolean) => unknown;

describe.for<[fission.WarningId, RegExp, Declare]>([
  ["unchecked-canary", /stepPercent 100/, (stack, isFaulty) => canaryIn(stack, isFaulty ? 100 : 50)],
  [
    "order-decides-name",
    /Set name: "app-fn-schedule-\w+"/,
    (stack, isFaulty) => secondSchedule(stack, isFaulty ? undefined : "b"),
  ],
  [
    "mixed-cors",
    /preflight/,
    (stack, isFaulty) => twoRoutes(stack, isFaulty ? { allowOrigins: ["https://b.example.com"] } : cors),
  ],
  ["unsigned-queue", /401/, queueIn],
  ["never-scales", /maxScale is 3/, (stack, isFaulty) => scaling(stack, isFaulty ? undefined : 0.5)],
])("the warning %s", ([id, message, declare]) => {
  const warningsOf = (isFaulty: boolean, options?: fission.ConfigureOptions) => {
    const stack = newStack(options);
    declare(stack, isFaulty);
    return warnings(stack);
  };

  test("is given only for the fault, and can be silenced", () => {
    expect([
      ...new Set(warningsOf(true).map((warning) => message.test(warning) && warning.includes(`["${id}"]`))),
    ]).toEqual([true]);
    expect([warningsOf(false), warningsOf(true, { silenceWarnings: [id] })]).toEqual([[], []]);
  });
});

test("a queue trigger is not warned of before Fission 1.23, which asks for no signature", () => {
  const stack = newStack({ fissionVersion: "1.22" });
  queueIn(stack, true);
  expect(warnings(stack)).toEqual([]);
});

test("a name or a route that two stacks of one app claim is warned of", () => {
  const app = Testing.app();
  const [first, second] = [newStack({}, "x", app), newStack({}, "x-api", app)];
  functionIn(first, "api-v1").addRoute("/a");
  functionIn(second, "v1").addRoute("/a");
  const said = warnings(second).join("\n");
  expect(said).toContain('the Function name "default/x-api-v1" is taken by x/api-v1 too');
  expect(said).toContain("GET /a claims the same requests as GET /a of x/api-v1/route-a");
});

test("an Ingress with TLS needs a host", () => {
  const fn = functionIn(newStack());
  expect(() => fn.addRoute("/a", { ingress: { tlsSecret: "tls" } })).toThrow(/tlsSecret and no host/);
  expect(fn.addRoute("/b", { ingress: { tlsSecret: "tls" }, host: "a.example.com" }).name).toBe("app-fn-route-b");
});

describe("a Job's driver", () => {
  const driverOf = (stack: TerraformStack) => Object.values<any>(synth(stack).resource.kubernetes_job_v1)[0];
  const jobIn = (stack: TerraformStack, props: Partial<fission.JobProps> = {}) =>
    new fission.Job(stack, "job", { environment: environmentIn(stack), code: PYTHON_CODE, ...props });

  test("can leave its user to the cluster, choose its node, and has no Istio sidecar", () => {
    const stack = newStack();
    const toleration = { key: "batch", operator: "Exists" } as const;
    jobIn(stack, { driverUserId: false, driverNodeSelector: { pool: "batch" }, driverTolerations: [toleration] });
    const { metadata, spec } = driverOf(stack).spec.template;
    expect(spec).toMatchObject({ node_selector: { pool: "batch" }, toleration: [toleration] });
    expect(JSON.stringify(spec)).not.toMatch(/run_as_(user|group)|fs_group/);
    expect(metadata.annotations["sidecar.istio.io/inject"]).toBe("false");
  });

  test("runs in Fission's namespace though its Tenant is declared later", () => {
    const stack = newStack({ namespace: "team" });
    jobIn(stack);
    new fission.Tenant(stack, "tenant", { name: "team" });
    expect(driverOf(stack).metadata.namespace).toBe("fission");
  });
});

test("a Job's code key is renewed for the user's own builder image, and not for one that the library pins", () => {
  const keyWith = (builderImage: string | undefined) => {
    const stack = newStack();
    const runtime = fission.Runtime.custom({
      image: "example.com/python",
      builderImage,
      basedOn: fission.Runtime.PYTHON,
    });
    new fission.Job(stack, "job", { environment: environmentIn(stack, runtime), code: PYTHON_CODE, build: true });
    return synth(stack).resource.terraform_data["job_default_app-job_Run_Code"];
  };
  const images = [fission.Runtime.PYTHON.builderImage, fission.Runtime.NODE.builderImage, "example.com/builder"];
  const [pinned, repinned, own] = images.map(keyWith);
  expect(repinned.input).not.toBe(pinned.input);
  expect(repinned).toMatchObject({
    triggers_replace: pinned.triggers_replace,
    lifecycle: { ignore_changes: ["input"] },
  });
  expect(own.triggers_replace).not.toBe(pinned.triggers_replace);
});

test("an object's address follows its name, and the address from its path moves there", () => {
  const addressesOf = (id: string) => {
    const stack = newStack();
    functionIn(stack, id, { name: "api" });
    const { resource, moved } = synth(stack);
    expect(manifests(stack, "Function")).toHaveLength(1);
    return { now: Object.keys(resource.kubernetes_manifest).sort(), moved };
  };
  const [first, second] = [addressesOf("first"), addressesOf("second")];
  expect(first.now).toEqual(second.now);
  expect(first.moved).toContainEqual({
    from: expect.stringMatching(/^kubernetes_manifest\.first_/),
    to: "kubernetes_manifest.function_default_api",
  });
});
