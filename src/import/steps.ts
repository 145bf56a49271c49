/** A Workflow's states as steps. What steps cannot say, such as `or`, is left to the patches that follow. */
import { DEFAULTS } from "../fission/defaults";
import { secondsIn } from "../fission/durations";
import { quantityValue } from "../fission/quantities";
import { statesAfter } from "../fission/workflows/graph";
import { keysOf } from "../fission/workflows/paths";
import { type Comparison, ERRORS, type Graph, type State, type WorkflowSpec } from "../fission/workflows/spec";
import { compact, type Declaration, Member, type Props, unless, withOptions } from "./model";

const step = (name: string, first: readonly unknown[], options: Props = {}): Member =>
  new Member("Step", name, withOptions(first, options));
const goTo = (name: string): Member[] => [step("goTo", [name])];
const wholeSeconds = (text: string | undefined): number | undefined => Math.ceil(secondsIn(text) ?? 0) || undefined;
const comparable = (value: number): number =>
  Math.max(Math.min(value || 0, Number.MAX_SAFE_INTEGER), Number.MIN_SAFE_INTEGER);
const onePlace = (path: string | undefined): string | undefined => (path && keysOf(path) ? path : undefined);

function comparisonOf(test: Comparison): Props {
  const number = (quantity: unknown): number | undefined =>
    quantity === undefined ? undefined : comparable(quantityValue(quantity));
  const equals =
    test.isNull === undefined ? (test.stringEquals ?? test.booleanEquals ?? number(test.numericEquals)) : null;
  return compact({
    ...{ path: onePlace(test.variable) ?? "$", equals, exists: test.isPresent },
    ...{ greaterThan: number(test.numericGreaterThan), lessThan: number(test.numericLessThan) },
  })!;
}

export function workflowProps(spec: WorkflowSpec, functionOf: (name: string) => Declaration): Props {
  function stepOf(graph: Graph, name: string, state: State): Member {
    const { type, retry = spec.defaultRetry, maxConcurrency, branches = [] } = state;
    const shared = {
      ...{
        name,
        input: onePlace(state.inputPath),
        result: onePlace(state.resultPath),
        output: onePlace(state.outputPath),
      },
      catch: state.catch?.map(({ errorType, resultPath, next }) =>
        compact({
          error: unless(errorType, ERRORS.all),
          result: unless(onePlace(resultPath) ?? "$", "$.error"),
          steps: goTo(next),
        }),
      ),
    };
    if (type === "Task") {
      const times = {
        backoffSeconds: wholeSeconds(retry?.backoffBase),
        maxBackoffSeconds: wholeSeconds(retry?.backoffCap),
      };
      const attempts = statesAfter(graph, [name]).has(name)
        ? undefined
        : compact({ attempts: retry?.maxAttempts ?? 1, ...times });
      return step("call", [functionOf(state.function?.name ?? "")], {
        ...shared,
        retry: attempts,
        timeoutSeconds: wholeSeconds(state.timeout),
      });
    }
    if (type === "Parallel") return step("parallel", [branches.map(stepsOf)], { ...shared, maxConcurrency });
    if (type === "Map")
      return step("map", [onePlace(state.itemsPath) ?? "$", branches.flatMap(stepsOf)], { ...shared, maxConcurrency });
    if (type === "Wait") return step("wait", [wholeSeconds(state.duration)], { name });
    if (type !== "Choice") return step(type.toLowerCase(), [], { name });
    const choices = (state.choices ?? []).map(({ and, or, not, next, ...own }) => ({
      when: and?.map(comparisonOf) ?? comparisonOf(or?.[0] ?? not ?? own),
      steps: goTo(next),
    }));
    return step("choice", [choices], { name, otherwise: state.default ? goTo(state.default) : [step("fail", [])] });
  }

  function stepsOf(graph: Graph): Member[] {
    const order = new Set<string>();
    for (const first of [graph.startAt, ...Object.keys(graph.states)])
      for (
        let name: string | undefined = first;
        name && graph.states[name] && !order.has(name);
        name = graph.states[name]!.next
      )
        order.add(name);
    return [...order].flatMap((name, index, names) => {
      const state = graph.states[name]!;
      const onward = state.next ? goTo(state.next) : state.end ? [step("succeed", [])] : [];
      return [stepOf(graph, name, state), ...(state.next === names[index + 1] ? [] : onward)];
    });
  }

  const { timeout, historyRetention: { maxCount, maxAge } = {} } = spec;
  return {
    steps: stepsOf({ startAt: spec.startAt, states: spec.states ?? {} }),
    timeoutSeconds: unless(wholeSeconds(timeout), DEFAULTS.workflow.timeoutSeconds),
    ...{ keepRuns: maxCount, keepRunsSeconds: wholeSeconds(maxAge) },
  };
}
