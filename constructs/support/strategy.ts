/** The executor's part of a Function's spec. */
import type { Construct } from "constructs";
import type { Spec } from "../../src/fission/specs";
import { type Dynamic, type DynamicFields, hcl, isDynamic } from "../../src/terraform/expression";
import type { ExecutorOptions, PoolOptions, ScalingOptions, Strategy } from "../executor";
import { type Shape, strict } from "./check";
import { fail } from "./errors";
import * as is from "./schemas";

export const SPECIALIZATION_SECONDS = 120;

const executorShape: Shape<ExecutorOptions> = {
  idleTimeoutSeconds: is.integer(1).optional(),
  specializationTimeoutSeconds: is.integer(SPECIALIZATION_SECONDS).optional(),
};

export const scalingShape: Shape<ScalingOptions> = {
  ...executorShape,
  minScale: is.integer(0).optional(),
  maxScale: is.integer(1).optional(),
  targetCpuPercent: is.integer(1, 99).optional(),
};

export const scalingSchema = strict<ScalingOptions>(scalingShape);
export const poolSchema = strict<PoolOptions>({
  ...executorShape,
  concurrency: is.integer(1).optional(),
  requestsPerPod: is.integer(1).optional(),
  retainPods: is.integer(0).optional(),
  onceOnly: is.flag.optional(),
});

export function checkRange(construct: Construct, range: Readonly<Record<string, number | undefined>>): void {
  const [[lowName, low] = [], [highName, high] = []] = Object.entries(range);
  if (low === undefined || high === undefined || isDynamic([low, high]) || low <= high) return;
  fail(construct, `${lowName} is ${low} and ${highName} is ${high}. Raise ${highName} to ${low} or more.`);
}

/** The same executor, keeping no pod while idle. */
export function idleAtZero(strategy: Strategy): Strategy {
  if (strategy.type === "poolmgr") return { type: "poolmgr", options: { ...strategy.options, retainPods: 0 } };
  return { type: strategy.type, options: { ...strategy.options, minScale: 0 } };
}

type StrategySpec = Pick<
  Spec<"Function">,
  "InvokeStrategy" | "idletimeout" | "concurrency" | "requestsPerPod" | "retainPods" | "onceOnly"
>;

/** Fission's controllers write every scaling field and drop other zeros, so the spec does the same. */
export function strategySpec(strategy: Strategy): DynamicFields<StrategySpec> {
  const { idleTimeoutSeconds = 120, specializationTimeoutSeconds = SPECIALIZATION_SECONDS } = strategy.options;
  const invoke = (
    MinScale: number,
    MaxScale: Dynamic<number>,
    TargetCPUPercent: number,
  ): Dynamic<StrategySpec["InvokeStrategy"]> => ({
    StrategyType: "execution",
    ExecutionStrategy: {
      ExecutorType: strategy.type,
      MinScale,
      MaxScale,
      TargetCPUPercent,
      SpecializationTimeout: specializationTimeoutSeconds,
    },
  });
  if (strategy.type === "poolmgr") {
    const { concurrency = 500, requestsPerPod = 1, retainPods = 0, onceOnly } = strategy.options;
    return {
      InvokeStrategy: invoke(0, 0, 0),
      idletimeout: idleTimeoutSeconds,
      concurrency,
      requestsPerPod,
      retainPods: isDynamic(retainPods) ? hcl`${retainPods} > 0 ? ${retainPods} : null` : retainPods || undefined,
      onceOnly: onceOnly || undefined,
    };
  }
  const { minScale = 1, maxScale, targetCpuPercent = 80 } = strategy.options;
  const lowestMaximum = isDynamic(minScale) ? hcl`max(${minScale}, 1)` : Math.max(minScale, 1);
  return {
    InvokeStrategy: invoke(minScale, maxScale ?? lowestMaximum, targetCpuPercent),
    idletimeout: idleTimeoutSeconds,
  };
}
