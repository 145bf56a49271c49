import { defineConfig } from "vitest/config";

/** Slow suites that `npm test` leaves out. Each is a folder of test/ with a script of its own. */
const SEPARATE = ["examples", "packaging", "compat"];

/** These need no Fission, or name images and queues that only have to be stored. */
const LOCAL_ONLY = ["driver", "conformance-*"];

export default defineConfig({
  test: {
    testTimeout: 600_000,
    hookTimeout: 600_000,
    // One more than CI has cores, since a deploy spends some of its time waiting.
    maxWorkers: 3,
    projects: [
      {
        extends: true,
        test: { name: "default", include: ["test/**/*.test.ts"], exclude: SEPARATE.map((name) => `test/${name}/**`) },
      },
      { extends: true, test: { name: "kubectl", include: ["test/e2e/*.test.ts"], env: { TEST_APPLIER: "kubectl" } } },
      ...["kubernetes", "kubectl"].map((applier) => ({
        extends: true as const,
        test: {
          name: `cluster-${applier}`,
          include: ["test/e2e/*.test.ts"],
          exclude: LOCAL_ONLY.map((name) => `test/e2e/${name}.test.ts`),
          env: { TEST_APPLIER: applier },
          globalSetup: "test/support/real-setup.ts",
        },
      })),
      ...SEPARATE.map((name) => ({ extends: true as const, test: { name, include: [`test/${name}/**/*.test.ts`] } })),
    ],
  },
});
