/** Turns nested steps into Fission's flat graph of states, and refuses what Fission would admit and get wrong. */
import { DEFAULTS, withDefaults } from "../../src/fission/defaults";
import { duration } from "../../src/fission/durations";
import { isLast, statesAfter } from "../../src/fission/workflows/graph";
import { LIMITS } from "../../src/fission/workflows/limits";
import { ERRORS, type Graph, type State } from "../../src/fission/workflows/spec";
import { check } from "../checks/check";
import { fail } from "../checks/errors";
import { checkReference } from "../identity/references";
import type { ICallable } from "../interfaces/function";
import type { OwnedObject } from "../object";
import type { ResultOptions, RetryOptions, Step, StepDefinition } from "../step";
import { byName } from "../trigger";
import { ruleOf } from "./rules";
import { STEP_SCHEMAS } from "./step-schemas";

/** A step at its place. Steps are values, so one may stand at several. */
interface Placed {
  readonly definition: StepDefinition;
  /** As in `steps[1].catch[0].steps[0]`. */
  readonly place: string;
  readonly catches: readonly Placed[][];
  /** A choice's ways out, with `otherwise` last. */
  readonly ways: readonly Placed[][];
  name: string;
}

const NESTING_LIMIT = 50;

/** The others only say where the step before them leads. */
const makesState = ({ type, options }: StepDefinition): boolean =>
  type !== "goTo" && (type !== "succeed" || options.name !== undefined);

/** The states of a Workflow, or of one branch of it. */
class Compiler {
  private readonly all: Placed[] = [];
  private readonly states: Record<string, State> = {};
  private end?: string;

  constructor(
    private readonly owner: OwnedObject,
    private readonly functions: Set<ICallable>,
    /** Where a branch is. */
    private readonly branch?: string,
  ) {}

  compile(steps: readonly Step[]): Graph {
    const placed = this.place(steps, this.branch ?? "steps", 0);
    const named = this.all.filter(({ name }) => name);
    const twice = named.find(({ name }, index) => named.findIndex((other) => other.name === name) < index);
    if (twice) this.refuse(twice, `has the name "${twice.name}", as another step does.`);
    for (const each of this.all.filter(({ name, definition }) => !name && makesState(definition))) {
      const { definition } = each;
      each.name = this.freeName(definition.type === "call" ? definition.function.node.id : definition.type);
    }
    const graph = { startAt: this.wayOut(placed, undefined), states: this.states };
    this.checkGraph(graph);
    return graph;
  }

  private refuse({ place }: Placed, problem: string): never {
    fail(this.owner, `${place} ${problem}`);
  }

  private freeName(word: string): string {
    const start = word.replace(/[^\w-]+/g, "-").slice(0, 60);
    // One that every object has could not be a key.
    const isTaken = (name: string): boolean => name in {} || this.all.some((each) => each.name === name);
    for (let number = 1; ; number++) {
      const name = number > 1 ? `${start}-${number}` : start;
      if (!isTaken(name)) return name;
    }
  }

  private place(steps: readonly Step[], list: string, depth: number): Placed[] {
    const limit = this.branch ? LIMITS.branchStates : LIMITS.states;
    return steps.map(({ definition }, index) => {
      const place = `${list}[${index}]`;
      if (depth > NESTING_LIMIT || this.all.length > 4 * limit) this.refuseSize();
      check(this.owner, STEP_SCHEMAS[definition.type], definition, place);
      const [catches, ways]: Placed[][][] = [[], []];
      const placed = { definition, place, catches: catches!, ways: ways!, name: definition.options.name ?? "" };
      if (placed.name in {}) this.refuse(placed, `has the name "${placed.name}", which is reserved.`);
      this.all.push(placed);
      const inside = (part: string, inner: readonly Step[] = []): Placed[] =>
        this.place(inner, `${place}.${part}`, depth + 1);
      catches!.push(
        ...((definition.options as ResultOptions).catch ?? []).map(({ steps }, at) =>
          inside(`catch[${at}].steps`, steps),
        ),
      );
      if (definition.type === "choice")
        ways!.push(
          ...definition.choices.map(({ steps }, at) => inside(`choices[${at}].steps`, steps)),
          inside("otherwise", definition.options.otherwise),
        );
      return placed;
    });
  }

  private refuseSize(): never {
    const limit = this.branch ? LIMITS.branchStates : LIMITS.states;
    fail(
      this.owner,
      `${this.branch ?? "it"} has more than ${limit} steps, which is Fission's limit. Move some into a function.`,
    );
  }

  /** Returns the name at which `list` starts. `next` comes after it, and is undefined at the end. */
  private link(list: readonly Placed[], next: string | undefined): string | undefined {
    return list.reduceRight((after, placed) => {
      const { definition, name } = placed;
      if (makesState(definition)) return ((this.states[name] = this.stateOf(placed, after)), name);
      if (definition.type !== "goTo") return undefined;
      if (!this.all.some((each) => each.name === definition.target))
        this.refuse(
          placed,
          `goes to "${definition.target}", and no step${this.branch ? " of its branch" : ""} has that name.`,
        );
      return definition.target;
    }, next);
  }

  /** A choice or a catch must lead to a state, even at the end. */
  private wayOut(list: readonly Placed[], next: string | undefined): string {
    const start = this.link(list, next);
    if (start) return start;
    this.end ??= this.freeName("end");
    this.states[this.end] = { type: "Succeed" };
    return this.end;
  }

  private stateOf(placed: Placed, next: string | undefined): State {
    const { definition, place, ways } = placed;
    const onward = next ? { next } : { end: true };
    switch (definition.type) {
      case "call": {
        const { function: target, options } = definition;
        checkReference(this.owner, place, target);
        this.functions.add(target);
        const timeout = options.timeoutSeconds === undefined ? undefined : duration(options.timeoutSeconds);
        const retry = this.retryOf(placed, options.retry);
        return { type: "Task", function: byName(target), timeout, retry, ...this.resultOf(placed, next), ...onward };
      }
      case "wait":
        return { type: "Wait", duration: duration(definition.seconds), ...onward };
      case "choice": {
        const choices = definition.choices.map((choice, index) => ({
          ...ruleOf(this.owner, choice, `${place}.choices[${index}].when`),
          next: this.wayOut(ways[index]!, next),
        }));
        return { type: "Choice", choices, default: this.wayOut(ways.at(-1)!, next) };
      }
      case "parallel":
      case "map":
        return { ...this.fanOutOf(placed, definition), ...this.resultOf(placed, next), ...onward };
      default:
        return { type: definition.type === "fail" ? "Fail" : "Succeed" };
    }
  }

  private retryOf(placed: Placed, options: RetryOptions = {}): State["retry"] {
    const { attempts, backoffSeconds, maxBackoffSeconds }: Required<RetryOptions> = withDefaults(
      options,
      DEFAULTS.retry,
    );
    const cap = options.maxBackoffSeconds ?? Math.max(maxBackoffSeconds, backoffSeconds);
    if (cap < backoffSeconds) this.refuse(placed, "has a maxBackoffSeconds below its backoffSeconds.");
    return { maxAttempts: attempts, backoffBase: duration(backoffSeconds), backoffCap: duration(cap) };
  }

  private fanOutOf(placed: Placed, definition: Extract<StepDefinition, { type: "parallel" | "map" }>): State {
    if (this.branch)
      this.refuse(
        placed,
        "is a parallel or a map inside another, which Fission cannot run. Start a second Workflow from a call.",
      );
    const isMap = definition.type === "map";
    const lists = isMap ? [definition.steps] : definition.branches;
    if (lists.length > LIMITS.branches)
      this.refuse(placed, `has ${lists.length} branches, and Fission takes ${LIMITS.branches}. Use Step.map.`);
    const branches = lists.map((steps, index) =>
      new Compiler(this.owner, this.functions, `${placed.place}.${isMap ? "steps" : `branches[${index}]`}`).compile(
        steps,
      ),
    );
    const { maxConcurrency } = definition.options;
    return {
      type: isMap ? "Map" : "Parallel",
      branches,
      itemsPath: isMap ? definition.items : undefined,
      maxConcurrency,
    };
  }

  private resultOf(placed: Placed, next: string | undefined): Partial<State> {
    const { input, result, output, catch: catches = [] } = placed.definition.options as ResultOptions;
    const seen: string[] = [];
    const routes = catches.map(({ error = ERRORS.all, result: resultPath = "$.error" }, index) => {
      if (seen.includes(error) || seen.includes(ERRORS.all))
        this.refuse(placed, `has a catch[${index}] that an earlier one always comes before.`);
      if (placed.definition.type !== "call" && error !== ERRORS.all && error !== ERRORS.branch)
        this.refuse(
          placed,
          `can never catch "${error}", since Fission reports every failed branch as "${ERRORS.branch}". Catch it inside the branch.`,
        );
      seen.push(error);
      return { errorType: error, resultPath: unlessWhole(resultPath), next: this.wayOut(placed.catches[index]!, next) };
    });
    const [inputPath, resultPath, outputPath] = [input, result, output].map(unlessWhole);
    return { inputPath, resultPath, outputPath, catch: routes.length > 0 ? routes : undefined };
  }

  private checkGraph(graph: Graph): void {
    const { states, startAt } = graph;
    if (Object.keys(states).length > (this.branch ? LIMITS.branchStates : LIMITS.states)) this.refuseSize();
    const reached = statesAfter(graph, [startAt]).add(startAt);
    for (const placed of this.all.filter(({ definition }) => makesState(definition))) {
      const { name, definition } = placed;
      const after = statesAfter(graph, [name]);
      const isChoice = ({ type }: State): boolean => type === "Choice";
      if (!reached.has(name))
        this.refuse(placed, "can never run, since the steps before it end the run or go elsewhere.");
      if (definition.type === "choice" && statesAfter(graph, [name], isChoice).has(name))
        this.refuse(
          placed,
          "is in a cycle of choices alone. Nothing in it changes the document, so Fission would spin for ever. Put a call in it.",
        );
      if (![name, ...after].some((each) => isLast(states[each]!)))
        this.refuse(placed, "is in a loop that nothing leaves. Add a choice that does.");
      if (definition.type !== "call" || !after.has(name)) continue;
      if ((definition.options.retry?.attempts ?? (definition.options.retry ? 2 : 1)) > 1)
        this.refuse(
          placed,
          "has a retry and is in a loop, where Fission counts each visit as an attempt. Catch the error, wait and go back instead.",
        );
      states[name]!.retry = undefined;
    }
  }
}

const unlessWhole = (path: string | undefined): string | undefined => (path === "$" ? undefined : path);

export function compile(owner: OwnedObject, steps: readonly Step[]): { graph: Graph; functions: ICallable[] } {
  const functions = new Set<ICallable>();
  return { graph: new Compiler(owner, functions).compile(steps), functions: [...functions] };
}
