import { defineConfig, type TestProjectInlineConfiguration } from "vitest/config";

type Options = NonNullable<TestProjectInlineConfiguration["test"]>;

const project = (name: string, options: Options): TestProjectInlineConfiguration => ({
  extends: true,
  test: { name, ...options },
});
const files = (...names: string[]): string[] => names.map((name) => `test/${name}.test.ts`);
const scenarios = (names: string[]): string[] => files(...names.map((name) => `e2e/${name}`));

/**
 * `npm test` takes the `quick` scenarios: behaviour on the faster applier, and conformance and a rollout on the other.
 * CI takes all but the `extra` ones, each of which it runs with the other applier.
 * Projects start in the order of their names, so "default", which takes longest, is first.
 */
const APPLIERS = [
  {
    name: "default",
    applier: "kubernetes",
    quick: ["conformance-1.27", "rollout-1.27"],
    extra: [
      "auth",
      "auth-deploys",
      "background",
      "configuration",
      "conformance-1.22",
      "dependencies",
      "deployments",
      "destroy",
      "driver",
      "features",
      "gradual",
      "moving-in",
      "node-code",
      "own-server",
      "patch",
      "private",
      "python-code",
      "queues",
      "releases",
      "renames",
      "rollout-1.22",
      "root",
      "schedules",
      "site",
      "slow-calls",
      "state",
      "tenant",
      "together",
      "unfinished",
      "values",
      "walk",
      "workflows",
    ],
  },
  {
    name: "kubectl",
    applier: "kubectl",
    quick: ["adoption", "patch", "values"],
    extra: ["conformance-1.27", "job", "names", "review", "rollout-1.27", "upload", "verify"],
  },
];
const QUICK_TOOLS = files("local/fission-*", "cli/init");

/** Fission's own CRDs triple the default applier's time, and the scenarios have judged the manifests by them. */
const GENERATED_CRDS = { FISSION_CRDS_DIR: "" };

/** See test/support/extra.ts. */
const EXTRA_CASES = { ...GENERATED_CRDS, TEST_IS_EXTRA: "1" };

/** These need no Fission, or name images and queues that only have to be stored. */
const LOCAL_ONLY = ["driver", "conformance-*"];

const globalSetup = "test/support/real-setup.ts";

export default defineConfig({
  test: {
    testTimeout: 600_000,
    hookTimeout: 600_000,
    // One more than CI has cores, since a deploy spends some of its time waiting.
    maxWorkers: 3,
    // A worker keeps its modules, which take seconds to load, and its clusters from one file to the next.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    setupFiles: "test/support/setup.ts",
    projects: [
      project("quick:unit", { include: files("unit/*") }),
      project("quick:tools", { include: QUICK_TOOLS }),
      project("slow:tools", {
        include: files("{cli,cluster,console,local}/*"),
        exclude: QUICK_TOOLS,
        env: GENERATED_CRDS,
      }),
      project("slow:production", {
        include: files("production/*"),
        env: { ...GENERATED_CRDS, TEST_APPLIER: "kubectl" },
      }),
      // After the others, and one at a time: these scale the router, and read the executor's log.
      project("real-production", {
        include: files("production/*", "console/pages", "console/background"),
        env: { TEST_APPLIER: "kubectl" },
        globalSetup,
        maxWorkers: 1,
        sequence: { groupOrder: 1 },
      }),
      project("real-stand-ins", { include: files("local/fission-1.27"), globalSetup }),
      project("empty-cluster", { include: files("empty-cluster/*") }),
      ...["compat", "dependencies", "examples", "packaging"].map((name) =>
        project(`slow:${name}`, { include: files(`${name}/*`), env: GENERATED_CRDS }),
      ),
      project("extra:compat", { include: files("compat/tools", "compat/interrupt"), env: EXTRA_CASES }),
      project("extra:packaging", { include: files("packaging/install"), env: EXTRA_CASES }),
      ...APPLIERS.flatMap(({ name, applier, quick, extra }) => {
        const everyScenario = { include: scenarios(["*"]), env: { TEST_APPLIER: applier } };
        return [
          project(`quick:${name}`, { ...everyScenario, include: scenarios(quick) }),
          project(`slow:${name}`, { ...everyScenario, exclude: scenarios([...quick, ...extra]) }),
          project(`extra:${name}`, { ...everyScenario, include: scenarios(extra) }),
          project(`real-${name}`, { ...everyScenario, exclude: scenarios(LOCAL_ONLY), globalSetup }),
        ];
      }),
    ],
  },
});
