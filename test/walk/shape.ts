/** The app that the fault walk deploys, and the edits that it makes. */

export class Dice {
  constructor(private state: number) {}

  /** From 0 up to 1. */
  roll(): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    // The low bits of this generator repeat soon, and the first values follow the seed.
    return (Math.imul(this.state ^ (this.state >>> 15), 2246822519) >>> 0) / 2 ** 32;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[Math.floor(this.roll() * choices.length)];
  }
}

/** Each has a path of its own, whatever its function and route are called. */
export const SLOTS = ["a", "b", "c"] as const;
export type Slot = (typeof SLOTS)[number];

interface Fn {
  code: number;
  flaw?: "load" | "health";
  isBuilt?: boolean;
  isDeployment?: boolean;
  variable?: number;
  secret?: number;
  /** Part of its construct's id, of its name and of its route's variable. */
  id?: number;
  name?: number;
  key?: number;
  waitsForJob?: boolean;
  callsNext?: boolean;
  isGradual?: boolean;
}

export interface Shape {
  functions: Partial<Record<Slot, Fn>>;
  variable: number;
  secret: number;
  job?: { runId: number; fails?: boolean };
}

export const FIRST: Shape = {
  functions: { a: { code: 0 }, b: { code: 0, secret: 0 } },
  variable: 0,
  secret: 0,
};

/** `fresh` is a number that no edit has used. */
type Edit = (fn: Fn, shape: Shape, fresh: number, slot: Slot) => unknown;

const toggled = (value: number | undefined, fresh: number) =>
  value !== undefined && fresh % 3 === 0 ? undefined : fresh;

const EDITS: Record<string, Edit> = {
  code: (fn, _, fresh) => (fn.code = fresh),
  "more code": (fn, _, fresh) => (fn.code = fresh),
  unloadable: (fn, _, fresh) => Object.assign(fn, { code: fresh, flaw: "load" }),
  unhealthy: (fn, _, fresh) => Object.assign(fn, { code: fresh, flaw: "health" }),
  build: (fn, _, fresh) => Object.assign(fn, { code: fresh, isBuilt: !fn.isBuilt }),
  executor: (fn) => (fn.isDeployment = !fn.isDeployment),
  variable: (fn, _, fresh) => (fn.variable = toggled(fn.variable, fresh)),
  secret: (fn, _, fresh) => (fn.secret = toggled(fn.secret, fresh)),
  "shared variable": (_, shape, fresh) => (shape.variable = fresh),
  "shared secret": (_, shape, fresh) => (shape.secret = fresh),
  id: (fn, _, fresh) => (fn.id = fresh),
  name: (fn, _, fresh) => (fn.name = toggled(fn.name, fresh)),
  route: (fn, _, fresh) => (fn.key = fresh),
  calls: (fn) => (fn.callsNext = !fn.callsNext),
  gradual: (fn, _, fresh) => Object.assign(fn, { code: fresh, isGradual: true }),
  "at once": (fn, _, fresh) => Object.assign(fn, { code: fresh, isGradual: false }),
  remove: (_, shape, __, slot) => Object.keys(shape.functions).length > 1 && delete shape.functions[slot],
  job: (fn, shape, fresh) => {
    shape.job = fresh % 5 === 0 ? undefined : { runId: fresh, fails: fresh % 5 === 1 };
    fn.waitsForJob = shape.job?.fails || !fn.waitsForJob;
  },
};

let fresh = 0;

/** Returns the names of the edits. */
export function edit(shape: Shape, dice: Dice): string[] {
  return Array.from({ length: dice.pick([1, 2, 2, 3]) }, () => {
    const [slot, name] = [dice.pick(SLOTS), dice.pick(Object.keys(EDITS))];
    fresh += dice.pick([1, 2, 3]);
    EDITS[name]((shape.functions[slot] ??= { code: fresh }), shape, fresh, slot);
    return `${name} ${slot}`;
  });
}

/** A Job that has run before runs again only under a new runId. */
export function revertedTo(shape: Shape): Shape {
  return structuredClone({ ...shape, job: shape.job && { runId: ++fresh } });
}

export const slotsOf = (shape: Shape): Slot[] => SLOTS.filter((slot) => shape.functions[slot]);

export const hasFlaw = (shape: Shape): boolean => Object.values(shape.functions).some(({ flaw }) => flaw);
export const isBroken = (shape: Shape): boolean => hasFlaw(shape) || Boolean(shape.job?.fails);

/** What a function has of its own, and then what it has from its Environment. */
export function answerOf(shape: Shape, slot: Slot): string {
  const { code, variable, secret } = shape.functions[slot]!;
  return `${slot} ${code} ${variable} ${secret} / ${shape.variable} ${shape.secret}`;
}

function sourceOf(slot: Slot, { code, flaw }: Fn): string {
  return `${flaw === "load" ? 'throw new Error("no " + "database");' : ""}
    const { OWN, OWN_SECRET, SHARED, SHARED_SECRET, NEXT_URL } = process.env;
    module.exports = async ({ request }) => {
      const next = NEXT_URL && !request.url.includes("health") && (await fetch(NEXT_URL, { method: "POST" }));
      if (next && !next.ok) return { status: 502, body: "Its callee answered " + next.status };
      return { status: ${flaw === "health" ? 500 : 200}, body: \`${slot} ${code} \${OWN} \${OWN_SECRET} / \${SHARED} \${SHARED_SECRET}\` };
    };`;
}

export function filesOf(shape: Shape): Record<string, string> {
  const files = slotsOf(shape).flatMap((slot) => [
    [`${slot}/main.js`, sourceOf(slot, shape.functions[slot]!)],
    [`${slot}/package.json`, "{}"],
  ]);
  const job = 'module.exports = async ({ request }) => ({ status: request.body.fails ? 500 : 200, body: "ran" });';
  return { ...Object.fromEntries(files), "job/main.js": job };
}

export function programOf(shape: Shape, id: string): string {
  return `const shape = ${JSON.stringify(shape)};
    const text = (name, value) => (value === undefined ? {} : { [name]: String(value) });
    const environment = new fission.Environment(stack, "node", {
      runtime: fission.Runtime.NODE, poolSize: 2, terminationGraceSeconds: 30,
      env: text("SHARED", shape.variable), secretEnv: text("SHARED_SECRET", shape.secret),
    });
    const job = shape.job && new fission.Job(stack, "job", {
      environment, code: fission.Code.fromDirectory("job"), runId: shape.job.runId, payload: { fails: !!shape.job.fails },
    });
    let next;
    for (const slot of Object.keys(shape.functions).sort().reverse()) {
      const fn = shape.functions[slot];
      next = new fission.Function(stack, slot + (fn.id ?? ""), {
        environment, code: fission.Code.fromDirectory(slot), build: !!fn.isBuilt, healthCheck: { path: "/?health" },
        name: fn.name === undefined ? undefined : "${id}-named-" + slot + fn.name,
        executor: fn.isDeployment ? fission.Executor.deployment() : fission.Executor.pool(),
        env: text("OWN", fn.variable), secretEnv: text("OWN_SECRET", fn.secret),
        calls: fn.callsNext && next ? { NEXT_URL: next } : {},
        dependsOn: fn.waitsForJob && job ? [job] : [],
        rollout: fn.isGradual ? { steps: [50], stepSeconds: 2, maxErrorPercent: 0 } : undefined,
        silenceWarnings: ["never-scales"],
      });
      next.addRoute("/${id}/" + slot + "/{key" + (fn.key ?? "") + "}", { methods: ["POST"] });
    }`;
}
