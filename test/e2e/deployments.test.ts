/** Changes that Fission's Deployments and builders would miss, left to themselves. */
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually, ref } from "../local/fixture";
import { leastDeployer } from "../support/deployer";
import { folder } from "../support/files";
import { saying } from "../support/objects";
import type { Definition } from "../support/project";
import { releasedLibrary } from "../support/released";
import { request } from "../support/requests";
import { useFission } from "../support/scenario";
import { answersDuring } from "../support/traffic";

const fixture = useFission();
const POST = { method: "POST" };

interface Release extends Pick<fission.FunctionProps, "env" | "labels">, fission.ScalingOptions {
  readonly word?: string;
  readonly environment?: string;
}

const app =
  ({ word = "one", environment = "a", env, labels, ...scaling }: Release, library = fission): Definition =>
  (stack) => {
    const [a, b] = ["a", "b"].map(
      (id) => new library.Environment(stack, id, { runtime: library.Runtime.NODE, poolSize: 0, env: { COLOUR: id } }),
    );
    const source = `module.exports = async () => ({ status: 200, body: "${word} " + process.env.COLOUR });`;
    const api = new library.Function(stack, "api", {
      environment: environment === "a" ? a : b,
      code: library.Code.fromInline(source, "main.js"),
      executor: library.Executor.deployment(scaling),
      env,
      labels,
    });
    return { url: api.addRoute(`/${stack.node.id}`, { methods: ["POST"] }).url };
  };

test.for<[string, Release, string, Release, string]>([
  ["a changed variable", { env: { COLOUR: "red" } }, "one red", { env: { COLOUR: "blue" } }, "one blue"],
  ["a changed label", { labels: { team: "a", old: "yes" } }, "one a", { labels: { team: "a" }, word: "two" }, "two a"],
  ["another Environment", {}, "one a", { environment: "b" }, "one b"],
  ["a first variable", {}, "one a", { env: { COLOUR: "red" } }, "one red"],
  ["minScale lowered to 0", { minScale: 1 }, "one a", { minScale: 0, word: "two" }, "two a"],
])("%s reaches a Deployment and loses no call, and so does later code", async ([, first, before, second, after]) => {
  const project = fixture.project("change");
  await project.deploy(app(first));
  const route = `/${project.id}`;
  await eventually(async () => expect(await fixture.text(route, POST)).toBe(before));
  const later = after.replace(/^\w+/, "later");
  const answers = await answersDuring([project.outputs.url], async () => {
    await project.deploy(app(second));
    expect(await fixture.text(route, POST)).toBe(after);
    await project.deploy(app({ ...second, word: "later" }));
    expect(await fixture.text(route, POST)).toBe(later);
  });
  expect(answers.filter((answer) => ![before, after, later].includes(answer.replace("200 ", "")))).toEqual([]);
  await project.expectEmptyPlan();
});

test("a pooled function becomes a Deployment in the deploy that gives its Environment a secret", async () => {
  const project = fixture.project("unknown");
  const app =
    (KEY: string, executor: fission.Executor): Definition =>
    (stack) => {
      const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, secretEnv: { KEY } });
      new fission.Function(stack, "api", { environment, code: saying("process.env.KEY"), executor }).addRoute(
        `/${project.id}`,
      );
    };
  await project.deploy(app("one", fission.Executor.pool()));
  await project.deploy(app("two", fission.Executor.deployment()));
  expect(await fixture.text(`/${project.id}`)).toBe("two");
  await project.deploy(app("three", fission.Executor.pool()));
  expect(await fixture.text(`/${project.id}`)).toBe("three");
  await project.expectEmptyPlan();
});

test("a changed variable reaches a Deployment whose deployer can run no step", async () => {
  const project = fixture.project("least");
  project.options = { ...project.options, kubeconfigPath: await leastDeployer(fixture, project.id) };
  for (const COLOUR of ["red", "blue"]) {
    await project.deploy(app({ env: { COLOUR } }));
    await eventually(async () => {
      // An idle router lets go of its connection to the old pod.
      if (COLOUR !== "red") await fixture.idle();
      expect(await fixture.text(`/${project.id}`, POST)).toBe(`one ${COLOUR}`);
    });
  }
});

test("a Deployment that the released version left stuck is repaired by its next deploy", async () => {
  const library = releasedLibrary();
  const project = fixture.project("stuck", { library });
  await project.deploy(app({ env: { COLOUR: "red" } }, library));
  await eventually(async () => expect(await fixture.text(`/${project.id}`, POST)).toBe("one red"));
  await project.deploy(app({ env: { COLOUR: "blue" } }, library));
  await fixture.idle();
  expect(await fixture.text(`/${project.id}`, POST)).toBe("one red");

  project.options = { ...project.options, library: fission };
  await project.deploy(app({ env: { COLOUR: "blue" } }));
  expect(await fixture.text(`/${project.id}`, POST)).toBe("one blue");
});

test("a changed targetCpuPercent reaches the autoscaler", async () => {
  const project = fixture.project("cpu");
  const path = `/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers?labelSelector=functionName=${project.id}-api`;
  for (const targetCpuPercent of [50, 60]) {
    await project.deploy(app({ targetCpuPercent }));
    await eventually(async () => {
      const { metrics } = (await request(fixture.api, "GET", path)).items[0].spec;
      const targets = metrics.map(
        (metric: any) => (metric.resource ?? metric.containerResource).target.averageUtilization,
      );
      expect(new Set(targets)).toEqual(new Set([targetCpuPercent]));
    }, 20_000);
  }
  await project.expectEmptyPlan();
});

test("a failed deploy leaves the old code its secrets, keys and values both", async () => {
  const project = fixture.project("secrets");
  const release =
    (secretEnv: Record<string, string>, buildCommand?: string): Definition =>
    (stack) => {
      const environment = new fission.Environment(stack, "python", { runtime: fission.Runtime.PYTHON, poolSize: 0 });
      const main = 'import os\nKEYS = os.environ["OLD"] + os.environ["KEPT"]\ndef main():\n    return KEYS\n';
      const source = fission.Code.fromDirectory(folder({ "main.py": main }));
      const code = new fission.Package(stack, "code", { environment, code: source, build: true, buildCommand });
      for (const [id, executor] of Object.entries({ pool: undefined, deployment: fission.Executor.deployment() })) {
        new fission.Function(stack, id, { package: code, executor, secretEnv }).addRoute(`/${project.id}/${id}`);
      }
    };
  const answers = () => Promise.all(["pool", "deployment"].map((id) => fixture.text(`/${project.id}/${id}`)));
  await project.deploy(release({ OLD: "a", KEPT: "b" }));
  await eventually(async () => expect(await answers()).toEqual(["ab", "ab"]));

  // First the build fails, and then code that still reads the old key.
  for (const buildCommand of ["false", undefined]) {
    await project.failToDeploy(release({ NEW: "a", KEPT: "c" }, buildCommand));
    await fixture.restartPodsOf(project.id);
    await eventually(async () => expect(await answers()).toEqual(["ab", "ab"]));
  }

  await project.deploy(release({ OLD: "x", KEPT: "y" }));
  expect(await answers()).toEqual(["xy", "xy"]);
  const secrets = await fixture.api.list("Secret", { namespace: "default" });
  expect(secrets.filter(({ metadata }) => metadata.name.startsWith(project.id))).toHaveLength(2);
});

const built =
  (word: string, props: Partial<fission.EnvironmentProps> = {}, adopted?: string): Definition =>
  (stack) => {
    const environment = new fission.Environment(stack, "node", {
      runtime: fission.Runtime.NODE,
      poolSize: 1,
      ...props,
    });
    if (adopted) environment.adopt(adopted);
    const build = { build: true, buildTimeoutSeconds: 60 };
    const code = fission.Code.fromDirectory(
      folder({ "package.json": "{}", "main.js": `module.exports = async () => ({ status: 200, body: "${word}" });` }),
    );
    new fission.Function(stack, "api", { environment, code, ...build }).addRoute(`/${stack.node.id}`);
  };

test("code builds after someone has annotated its Environment", async () => {
  const project = fixture.project("annotated");
  await project.deploy(built("one"));
  await fixture.api.patch("Environment", ref(`${project.id}-node`), { metadata: { annotations: { note: "by hand" } } });
  await project.deploy(built("two"));
  expect(await fixture.text(`/${project.id}`)).toBe("two");
  await project.expectEmptyPlan();
});

test("code builds in an adopted Environment whose spec already matched", async () => {
  const project = fixture.project("adopted");
  const name = `${project.id}-node`;
  const { image, builderImage } = fission.Runtime.NODE;
  const container = { name: "builder", env: [{ name: "NPM_CONFIG_BIN_LINKS", value: "false" }] };
  await fixture.api.create("Environment", {
    metadata: ref(name),
    spec: {
      version: 3,
      poolsize: 1,
      terminationGracePeriod: 360,
      keeparchive: false,
      runtime: { image },
      builder: { image: builderImage, command: "build", container },
    },
  });
  await fixture.settle();
  await project.deploy(built("one", {}, `default/${name}`));
  expect(await fixture.text(`/${project.id}`)).toBe("one");
  await project.expectEmptyPlan();
});

test("a builder that can never take the build is named, and not waited for", async () => {
  const project = fixture.project("no-builder");
  const { image } = fission.Runtime.NODE;
  const runtime = fission.Runtime.custom({ image, builderImage: "NO_SUCH/builder", basedOn: fission.Runtime.NODE });
  const failure = await project.failToDeploy(built("one", { runtime }));
  expect(failure).toContain(`the builder of Environment "${project.id}-node" cannot start`);
  expect(failure).toContain("NO_SUCH/builder");
});
