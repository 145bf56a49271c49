/** Local clusters that a worker starts once, and lends to one test file after another. */
import { afterAll, test } from "vitest";
import { kindsOf } from "../../src/fission/kinds";
import { Release } from "../../src/fission/releases";
import type { LocalClusterOptions } from "../../src/local/cluster";
import { Fixture } from "../local/fixture";

const worker = test.extend<{ $worker: { clusters: Map<string, Fixture> } }>({
  clusters: [
    // eslint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const clusters = new Map<string, Fixture>();
      await use(clusters);
      await Promise.all([...clusters.values()].map((owner) => owner.stop()));
    },
    { scope: "worker" },
  ],
});

/** An idle cluster takes a fiftieth of a core, and a start as much as four idle minutes. */
const SPARES = 1;
const borrowed = new Set<string>();

/** Gives `borrower` the worker's cluster with these options, which is emptied after the file. */
export function borrowCluster(
  borrower: Fixture,
  options: Partial<LocalClusterOptions> & { fissionVersion: string },
): void {
  const key = JSON.stringify(Object.entries(options).sort());
  worker.beforeAll(async ({ clusters }) => {
    const owner = clusters.get(key) ?? (await new Fixture().start(options));
    // The last to be used comes last.
    clusters.delete(key);
    clusters.set(key, owner);
    borrowed.add(key);
    borrower.cluster = owner.cluster;
    for (const idle of [...clusters.keys()].filter((each) => !borrowed.has(each)).slice(0, -SPARES)) {
      await clusters.get(idle)!.stop();
      clusters.delete(idle);
    }
  });
  afterAll(async () => {
    borrowed.delete(key);
    const { api } = borrower;
    for (const kind of kindsOf(Release.of(options.fissionVersion)).reverse()) {
      for (const { metadata } of await api.list(kind)) await api.delete(kind, metadata);
    }
  });
}
