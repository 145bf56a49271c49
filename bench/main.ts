/** `npm run bench [section ...]`. doc/performance.md describes the method. */
import { randomBytes } from "node:crypto";
import os from "node:os";
import { packageFile } from "../src/base/package-file";
import type { Variant } from "./app";
import { measureChanged, measureChangedAtScale, measureFirstDeploy } from "./changed";
import { measureDevLoop } from "./dev-loop";
import { Fleet, timed } from "./fleet";
import { measureGate } from "./gate";
import { expectThat, figure, median, megabytes, printTargets, row, table } from "./report";
import { measureRollback } from "./rollback";
import { measureSharing } from "./sharing";

const VARIANTS: readonly Variant[] = ["by hand", "kubernetes", "kubectl"];

/** A step is repeated for its median, unless its runs so far have taken this long. */
const STEP_SECONDS = 100;

function crdsDirectory(): string {
  const directory = process.env.FISSION_CRDS_DIR;
  if (directory) return directory;
  throw new Error(
    "Set FISSION_CRDS_DIR to Fission's crds/v1 folder: the size of its CRDs decides how long a plan takes.",
  );
}

/** Takes the fleets in turn, so that a slow spell of the machine falls on all of them. */
async function sample(
  fleets: readonly Fleet[],
  runs: number,
  step: (fleet: Fleet, run: number) => Promise<number>,
): Promise<number[][]> {
  const samples = fleets.map((): number[] => []);
  for (let run = 0; run < runs; run++) {
    for (const [index, fleet] of fleets.entries()) {
      const seconds = samples[index] ?? [];
      if (seconds.reduce((sum, value) => sum + value, 0) < STEP_SECONDS) seconds.push(await step(fleet, run));
    }
  }
  return samples;
}

async function using<T>(fleets: Fleet[], work: (fleets: Fleet[]) => Promise<T>): Promise<T> {
  try {
    return await work(fleets);
  } finally {
    for (const fleet of fleets) await fleet.remove();
  }
}

const summary = (seconds: readonly number[] = []): string => `${figure(median(seconds))} (${seconds.length})`;

async function loading(): Promise<void> {
  const script =
    'require("cdktf"); const start = performance.now(); require("cdktf-fission"); console.log(performance.now() - start)';
  const times: number[] = [];
  for (let run = 0; run < 11; run++)
    times.push(Number((await timed(process.execPath, ["-e", script], packageFile("."), process.env)).stdout));
  expectThat("Loading the library, on top of cdktf", median(times), "at most", 150, " ms");
}

async function synth(): Promise<void> {
  table("Cold synth", "Functions", "Stack", "Seconds (runs)", "Peak MB", "Times faster than by hand");
  const library = new Map<number, { seconds: number; peak: number; speedUp: number }>();
  for (const size of [10, 100, 1000]) {
    await using(
      VARIANTS.map((variant) => new Fleet(variant, size)),
      async (fleets) => {
        const peaks = new Map(fleets.map((fleet) => [fleet, [] as number[]]));
        const samples = await sample(fleets, 3, async (fleet) => {
          const { seconds, peakBytes } = await fleet.synth();
          peaks.get(fleet)?.push(megabytes(peakBytes));
          return seconds;
        });
        for (const [index, fleet] of fleets.entries()) {
          const [seconds, peak] = [median(samples[index] ?? []), median(peaks.get(fleet) ?? [])];
          const speedUp = median(samples[0] ?? []) / seconds;
          row(String(size), fleet.variant, summary(samples[index]), peak, speedUp);
          if (fleet.variant === "kubernetes") library.set(size, { seconds, peak, speedUp });
        }
      },
    );
  }
  const [hundred, thousand] = [library.get(100), library.get(1000)];
  if (!hundred || !thousand) return;
  expectThat("Cold synth, 100 functions, speed against by hand", hundred.speedUp, "at least", 15, "x");
  expectThat("Synth time at 1,000 functions, against 100", thousand.seconds / hundred.seconds, "at most", 10, "x");
  expectThat("Synth memory at 1,000 functions, against 100", thousand.peak / hundred.peak, "at most", 10, "x");
}

async function deploy(size: number): Promise<void> {
  const fleets = (size < 1000 ? VARIANTS : ["kubectl" as const]).map((variant) => new Fleet(variant, size));
  await using(fleets, async () => {
    for (const fleet of fleets) await fleet.prepare(crdsDirectory());
    const applies = await sample(fleets, 1, (fleet) => fleet.apply());
    const plans = await sample(fleets, 3, (fleet) => fleet.emptyPlan());
    const changes = await sample(fleets, size <= 10 ? 3 : 1, (fleet, run) => fleet.changeOne(run));
    const [byHand = NaN, kubernetes = NaN, kubectl = NaN] = plans.map(median);
    const columns = [
      "First apply, s (runs)",
      "Empty plan, s (runs)",
      "Change of one, s (runs)",
      "State, MB",
      "Plan, times faster than by hand",
    ];
    table(`Terraform, ${size} functions`, "Stack", ...columns);
    for (const [index, fleet] of fleets.entries()) {
      const speedUp = fleets.length > 1 ? byHand / median(plans[index] ?? []) : "not run";
      row(
        fleet.variant,
        ...[applies, plans, changes].map((samples) => summary(samples[index])),
        megabytes(fleet.stateBytes),
        speedUp,
      );
    }
    if (size !== 50) return;
    expectThat(
      "Empty plan, 50 functions, default applier, time against by hand",
      kubernetes / byHand,
      "at most",
      1.3,
      "x",
    );
    expectThat(
      "Empty plan, 50 functions, kubectl applier, speed against by hand",
      byHand / kubectl,
      "at least",
      15,
      "x",
    );
  });
}

async function verifying(): Promise<void> {
  const fleets = [false, true].map((verify) => new Fleet("kubectl", 10, { verify }));
  await using(fleets, async () => {
    for (const fleet of fleets) await fleet.prepare(crdsDirectory());
    await sample(fleets, 1, (fleet) => fleet.apply());
    const changes = await sample(fleets, 7, async (fleet, run) => {
      // A function with a pod has more to wait for.
      await fleet.callFirst();
      return fleet.changeOne(run);
    });
    const [without = NaN, verified = NaN] = changes.map(median);
    table("A change of one pooled function in 10", "verify: false, s (runs)", "verify: true, s (runs)", "Ratio");
    row(...changes.map(summary), verified / without);
    expectThat("What verifying adds to a change of one pooled function", verified - without, "at most", 2, " s");
  });
}

async function largePackage(): Promise<void> {
  const fleet = new Fleet("kubernetes", 1);
  await using([fleet], async () => {
    fleet.write("fn0/model.bin", randomBytes(50_000_000));
    const { seconds, peakBytes } = await fleet.synth();
    await fleet.prepare(crdsDirectory());
    const [apply, answer, plan] = [await fleet.apply(), await fleet.callFirst(), await fleet.emptyPlan()];
    if (answer !== "fn0") throw new Error(`The 50 MB function answered: ${answer}`);
    table("One package of 50 MB", "Synth, s", "First apply, s", "Empty plan, s");
    row(seconds, apply, plan);
    expectThat("Synth memory, 50 MB package", megabytes(peakBytes), "at most", 400, " MB");
    expectThat("State, 50 MB package", megabytes(fleet.stateBytes), "at most", 1, " MB");
  });
}

async function devLoop(): Promise<void> {
  for (const [language, times] of Object.entries(await measureDevLoop())) {
    expectThat(`From saving a ${language} file to the new response`, median(times), "at most", 1000, " ms");
  }
}

const SECTIONS: Record<string, () => Promise<void>> = {
  loading,
  dev: devLoop,
  large: largePackage,
  verify: verifying,
  synth,
  ...(process.env.FISSION_TEST_KUBECONFIG && { first: measureFirstDeploy, sharing: measureSharing, gate: measureGate }),
  changed: () => measureChanged(crdsDirectory),
  rollback: () => measureRollback(crdsDirectory),
  "changed-500": () => measureChangedAtScale(crdsDirectory),
  ...Object.fromEntries([50, 10, 100, 1000].map((size) => [`deploy-${size}`, () => deploy(size)])),
};

async function main(chosen: readonly string[]): Promise<void> {
  const unknown = chosen.find((name) => !(name in SECTIONS));
  if (unknown) throw new Error(`There is no section "${unknown}". Choose from ${Object.keys(SECTIONS).join(", ")}.`);
  if (chosen.length === 0) crdsDirectory();
  console.log(`${os.availableParallelism()} cores (${os.cpus()[0]?.model}), Node ${process.version}`);
  for (const [name, section] of Object.entries(SECTIONS))
    if (chosen.length === 0 || chosen.includes(name)) await section();
  printTargets();
}

main(process.argv.slice(2)).catch((error: Error) => {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
});
