/**
 * The order of a deploy. A move is a write that callers notice. Every move waits for every check that can come before
 * it, so the checks fall into waves only where one needs an earlier move, as when a Job lies between two functions.
 * A Job that no check needs can fail too, so it counts as a check, in a wave after the others.
 */
import { closure } from "../../contracts/config-graph";

export interface Move {
  readonly role: "environment" | "function" | "gate" | "trigger";
  /** What its check reads, if it has one. */
  readonly checkReads?: readonly string[];
  /** The moves that it comes after only because it calls them. */
  readonly callees: readonly string[];
}

export interface Wave {
  /** The moves that are checked. */
  readonly checks: readonly string[];
  /** The outcomes of Jobs. A wave has either these or checks. */
  readonly jobs: readonly string[];
  /** What must be there for that. */
  readonly needs: readonly string[];
}

/** Moves that one step reads back and sees through. */
export interface Group {
  readonly moves: readonly string[];
  /** The index of the wave that they wait for, or -1. */
  readonly wave: number;
}

export interface Order {
  readonly waves: readonly Wave[];
  /** None needs a later one. */
  readonly groups: readonly Group[];
}

type Needs = (address: string) => readonly string[];

/** Puts a check that only waits for a callee behind all others. */
const CALL_STEP = 1000;
/** Puts one that needs something late behind those too. */
const LATE_LEVEL = 1_000_000;

/** Terraform forces `create_before_destroy` on all that a move with it waits for, which must not be a user's resource. */
export interface Forcing {
  /** The moves that have it. */
  readonly early: readonly string[];
  /** Whether a block must not get it. */
  readonly isLate: (address: string) => boolean;
}

/** `compute` may ask for others. A cycle, which Terraform will refuse, counts as `start`. */
function memoized(start: number, compute: (address: string) => number): (address: string) => number {
  const known = new Map<string, number>();
  return (address) => {
    if (!known.has(address)) known.set(address, start).set(address, compute(address));
    return known.get(address)!;
  };
}

const highest = (numbers: readonly number[]): number => numbers.reduce((a, b) => Math.max(a, b), 0);

function groupBy<T>(items: readonly T[], rankOf: (item: T) => number): T[][] {
  const groups = new Map<number, T[]>();
  for (const item of items) {
    const rank = rankOf(item);
    if (!groups.has(rank)) groups.set(rank, []);
    groups.get(rank)!.push(item);
  }
  return [...groups].sort(([a], [b]) => a - b).map(([, group]) => group);
}

/** Whether `user` needs the move `address` to answer, and not only to be written. */
export function awaitsService(moves: ReadonlyMap<string, Move>, user: string, address: string): boolean {
  const role = moves.get(address)?.role;
  // A gate's old pods go by the old rules.
  if (role === "gate") return true;
  return role !== undefined && role !== "environment" && moves.get(user)?.role !== "trigger";
}

/** The triggers that need no move but those in `before`. A Job may call a function by its routes. */
function triggersOf(before: ReadonlySet<string>, moves: ReadonlyMap<string, Move>, needsOf: Needs): string[] {
  return [...moves.keys()].filter((address) => {
    if (moves.get(address)!.role !== "trigger") return false;
    const needed = [...closure(needsOf(address), needsOf)].filter((need) => moves.has(need));
    return needed.length > 0 && needed.every((need) => before.has(need));
  });
}

export function orderOf(
  moves: ReadonlyMap<string, Move>,
  outcomes: readonly string[],
  needsOf: Needs,
  { early, isLate }: Forcing,
): Order {
  /** How many moves lie on the longest way to all of `needs`. */
  const levelOf = (needs: readonly string[], callees: readonly string[] = []): number =>
    highest(needs.map((need) => depthOf(need) + (callees.includes(need) ? CALL_STEP : Number(moves.has(need)))));
  const depthOf = memoized(0, (address) =>
    Math.max(
      levelOf(needsOf(address), moves.get(address)?.callees),
      early.length > 0 && isLate(address) ? LATE_LEVEL : 0,
    ),
  );

  // A check tries an Environment in a copy, so it needs only what that needs.
  const withoutEnvironments = (address: string): string[] =>
    needsOf(address).flatMap((need) => (moves.get(need)?.role === "environment" ? withoutEnvironments(need) : need));
  const checks = [...moves].flatMap(([address, { checkReads, callees }]) => {
    if (!checkReads) return [];
    const all = withoutEnvironments(address);
    // A caller is checked against its callees as they are. For one that is still to be created, it gets a second turn.
    const turns = callees.length > 0 ? [all.filter((need) => !callees.includes(need)), all] : [all];
    return turns.map((given) => {
      const needs = [...given, ...checkReads];
      return { address, needs, level: levelOf(needs, callees) };
    });
  });
  const waves: Wave[] = groupBy(checks, ({ level }) => level).map((wave) => ({
    jobs: [],
    checks: [...new Set(wave.map(({ address }) => address))],
    needs: [...new Set([...wave.flatMap(({ needs }) => needs), ...(wave[0]!.level >= LATE_LEVEL ? early : [])])],
  }));
  const checkNeeds = closure(outcomes.length > 0 ? waves.flatMap(({ needs }) => needs) : [], needsOf);
  for (const jobs of groupBy(
    outcomes.filter((outcome) => !checkNeeds.has(outcome)),
    depthOf,
  ))
    waves.push({ jobs, checks: [], needs: [...jobs, ...triggersOf(closure(jobs, needsOf), moves, needsOf), ...early] });

  const firstWaveAfter = new Map<string, number>();
  const mark = (address: string, wave: number): void => {
    if (firstWaveAfter.has(address)) return;
    firstWaveAfter.set(address, wave);
    for (const need of needsOf(address)) mark(need, wave);
  };
  waves.forEach(({ needs }, wave) => needs.forEach((need) => mark(need, wave)));
  const waveOf = (move: string): number => (firstWaveAfter.get(move) ?? waves.length) - 1;

  // What waits for one move to answer may lie before another of the same wave.
  const turnOf = memoized(0, (address) =>
    highest(
      needsOf(address).map((need) => {
        if (!moves.has(need)) return turnOf(need);
        const isOfEarlierWave = moves.has(address) && waveOf(need) < waveOf(address);
        return isOfEarlierWave ? 0 : turnOf(need) + Number(awaitsService(moves, address, need));
      }),
    ),
  );
  const groups = groupBy([...moves.keys()], waveOf).flatMap((wave) =>
    groupBy(wave, turnOf).map((group) => ({ moves: group, wave: waveOf(group[0]!) })),
  );
  return { waves, groups };
}
