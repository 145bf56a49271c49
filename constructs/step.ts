import type { ICallable } from "./interfaces/function";

/** How a call that fails with a status of 500 or more, or runs out of time, is tried again. */
export interface RetryOptions {
  /**
   * How often it is tried in all, from 1 to 10.
   * @default 3
   */
  readonly attempts?: number;
  /**
   * The longest pause before the second try. It doubles for each later one, and the pause is a random part of it.
   * @default 1
   */
  readonly backoffSeconds?: number;
  /**
   * Where the doubling ends.
   * @default 60
   */
  readonly maxBackoffSeconds?: number;
}

/** What a run does when a step has failed for good. It then goes on after that step, unless these steps end it. */
export interface CatchOptions {
  /**
   * The `errorType` that the function has answered with, or one of Fission's, such as `"Fission.Timeout"`.
   * @default - any error
   */
  readonly error?: string;
  /**
   * Where `{ errorType, cause }` goes in the document. With `"$"` it replaces the document.
   * @default "$.error"
   */
  readonly result?: string;
  /** What to do. */
  readonly steps: readonly Step[];
}

/** What every step takes. */
export interface StepOptions {
  /**
   * Its name in a run's history, and for `Step.goTo`.
   * @default - its function's id, or its kind, with a number where that is taken
   */
  readonly name?: string;
}

/** What a step takes that has a result. Each path names one place in the run's document, as in `"$.items[0].sku"`. */
export interface ResultOptions extends StepOptions {
  /**
   * The part of the document that the step gets.
   * @default "$"
   */
  readonly input?: string;
  /**
   * Where its result goes in the document. With `"$"` it replaces the document.
   * @default "$"
   */
  readonly result?: string;
  /**
   * The part of the document that is passed on after that.
   * @default "$"
   */
  readonly output?: string;
  /**
   * What to do when it fails. The first that matches counts.
   * @default - the run fails
   */
  readonly catch?: readonly CatchOptions[];
}

/** The options of `Step.call`. */
export interface CallStepOptions extends ResultOptions {
  /**
   * How it is tried again.
   * @default - three attempts, or one for a step in a loop
   */
  readonly retry?: RetryOptions;
  /**
   * How long one attempt may take. The function's own `timeoutSeconds` holds too.
   * @default 300
   */
  readonly timeoutSeconds?: number;
}

/** The options of `Step.parallel` and `Step.map`. */
export interface FanOutOptions extends ResultOptions {
  /**
   * How many branches run at once.
   * @default 10
   */
  readonly maxConcurrency?: number;
}

/** A test of the value at `path`. Set one of the others. A value of another type passes no comparison. */
export interface Comparison {
  /** The place in the document, as in `"$.total"`. */
  readonly path: string;
  /**
   * It is this.
   * @default - not tested
   */
  readonly equals?: string | number | boolean | null;
  /**
   * It is a number above this.
   * @default - not tested
   */
  readonly greaterThan?: number;
  /**
   * It is a number below this.
   * @default - not tested
   */
  readonly lessThan?: number;
  /**
   * There is a value, or with false there is none.
   * @default - not tested
   */
  readonly exists?: boolean;
}

/** One way out of `Step.choice`. */
export interface Choice {
  /** A comparison, or several that must all hold. */
  readonly when: Comparison | readonly Comparison[];
  /** What to do then. */
  readonly steps: readonly Step[];
}

/** The options of `Step.choice`. */
export interface ChoiceOptions extends StepOptions {
  /**
   * What to do if none holds.
   * @default - go on with the next step
   */
  readonly otherwise?: readonly Step[];
}

/** @internal */
export type StepDefinition =
  | { readonly type: "call"; readonly function: ICallable; readonly options: CallStepOptions }
  | { readonly type: "wait"; readonly seconds: number; readonly options: StepOptions }
  | { readonly type: "choice"; readonly choices: readonly Choice[]; readonly options: ChoiceOptions }
  | { readonly type: "parallel"; readonly branches: readonly (readonly Step[])[]; readonly options: FanOutOptions }
  | { readonly type: "map"; readonly items: string; readonly steps: readonly Step[]; readonly options: FanOutOptions }
  | { readonly type: "fail" | "succeed"; readonly options: StepOptions }
  | { readonly type: "goTo"; readonly target: string; readonly options: StepOptions };

/** One step of a `Workflow`. A JSON document, at first the run's input, passes from each step to the next. */
export class Step {
  /** Posts the document to a function, whose response is the result. */
  static call(target: ICallable, options: CallStepOptions = {}): Step {
    return new Step({ type: "call", function: target, options });
  }

  /** Lets time pass, with no pod at work. */
  static wait(seconds: number, options: StepOptions = {}): Step {
    return new Step({ type: "wait", seconds, options });
  }

  /** Takes the steps of the first choice that holds, and then goes on. */
  static choice(choices: readonly Choice[], options: ChoiceOptions = {}): Step {
    return new Step({ type: "choice", choices, options });
  }

  /** Runs up to 10 branches at once. The result is the list of their documents. */
  static parallel(branches: readonly (readonly Step[])[], options: FanOutOptions = {}): Step {
    return new Step({ type: "parallel", branches, options });
  }

  /** Runs `steps` for each of up to 100 items of the list at the path `items`. The result is the list of their documents. */
  static map(items: string, steps: readonly Step[], options: FanOutOptions = {}): Step {
    return new Step({ type: "map", items, steps, options });
  }

  /** Ends the run, or the branch, as failed. */
  static fail(options: StepOptions = {}): Step {
    return new Step({ type: "fail", options });
  }

  /** Ends the run, or the branch, with the document as its output. */
  static succeed(options: StepOptions = {}): Step {
    return new Step({ type: "succeed", options });
  }

  /** Goes on at the step with that `name`, which may be an earlier one. */
  static goTo(name: string): Step {
    return new Step({ type: "goTo", target: name, options: {} });
  }

  /** @internal Checked by the Workflow, which has a path to name in an error. */
  readonly definition: StepDefinition;

  private constructor(definition: unknown) {
    this.definition = definition as StepDefinition;
  }
}
