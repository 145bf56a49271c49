/** The executor's part of a Function's spec. */
import type { Construct } from "constructs";
import { DEFAULTS, sharedConcurrency } from "../../src/fission/defaults";
import type { Spec } from "../../src/fission/kinds";
import type { Release } from "../../src/fission/releases";
import { type Dynamic, type DynamicFields, hcl, isDynamic } from "../../src/terraform/expression";
import { updateAt } from "../../src/terraform/patches";
import { type Shape, strict } from "../checks/check";
import * as is from "../checks/schemas";
import { warn } from "../checks/warnings";
import type { ExecutorOptions, PoolOptions, ScalingOptions, Strategy } from "../executor";
import { leftOut } from "../identity/adoption";
import type { WarningId } from "../interfaces/settings";
import { windowsSchema } from "./warm-pods";

const executorShape: Shape<ExecutorOptions> = {
  idleTimeoutSeconds: is.integer(1).optional(),
  specializationTimeoutSeconds: is.integer(DEFAULTS.specializationSeconds).optional(),
};

export const scalingShape: Shape<ScalingOptions> = {
  ...executorShape,
  minScale: is.integer(0).optional(),
  maxScale: is.integer(1).optional(),
  targetCpuPercent: is.integer(1, 99).optional(),
  metrics: is.filledListOf(is.jsonObject).optional(),
  behavior: is.jsonObject.optional(),
};

export const scalingSchema = strict<ScalingOptions>(scalingShape);
export const poolSchema = strict<PoolOptions>({
  ...executorShape,
  concurrency: is.integer(1).optional(),
  requestsPerPod: is.integer(1).optional(),
  retainPods: is.integer(0).optional(),
  onceOnly: is.flag.optional(),
  warmPods: is.literal(is.integer(1)).optional(),
  warmWindows: windowsSchema.optional(),
});

/** For pods that request no CPU. */
export function warnIfNeverScales(
  construct: Construct,
  options: ScalingOptions,
  silenced?: readonly WarningId[],
): void {
  const { minScale = DEFAULTS.minScale, maxScale = 1 } = options;
  if (options.metrics || isDynamic([minScale, maxScale]) || maxScale <= Math.max(minScale, 1)) return;
  const message = `maxScale is ${maxScale}, but the autoscaler goes by the share of its requested CPU that a pod uses, and none is requested. Set cpu.`;
  warn(construct, silenced, "never-scales", message);
}

/** Fission reads `TargetCPUPercent` only when it creates an autoscaler, and these whenever they change. */
export function withAutoscaler(
  spec: DynamicFields<StrategySpec>,
  { type, options }: Strategy,
): DynamicFields<StrategySpec> {
  if (type === "poolmgr") return spec;
  const { targetCpuPercent, metrics = [], behavior } = options;
  const target = { type: "Utilization", averageUtilization: targetCpuPercent };
  const cpu = targetCpuPercent === undefined ? [] : [{ type: "Resource", resource: { name: "cpu", target } }];
  const hpaMetrics = [...cpu, ...metrics];
  return updateAt(spec, "InvokeStrategy.ExecutionStrategy", (execution) => ({
    ...(execution as object),
    ...(hpaMetrics.length > 0 && { hpaMetrics }),
    ...(behavior && { hpaBehavior: behavior }),
  }));
}

/** The fields that an adopted function keeps. The two ends of its scale go together, as each limits the other. */
export function undeclaredStrategy({ type, options }: Strategy): Record<string, undefined> {
  const at = (field: string): string => `InvokeStrategy.ExecutionStrategy.${field}`;
  const times = leftOut(options, {
    idleTimeoutSeconds: "idletimeout",
    specializationTimeoutSeconds: at("SpecializationTimeout"),
  });
  if (type === "poolmgr")
    return { ...times, ...leftOut(options, { concurrency: "concurrency", requestsPerPod: "requestsPerPod" }) };
  const given = { scale: options.minScale ?? options.maxScale, target: options.targetCpuPercent ?? options.metrics };
  return { ...times, ...leftOut(given, { scale: [at("MinScale"), at("MaxScale")], target: at("TargetCPUPercent") }) };
}

/** The same executor for a Job, which keeps no pod while idle, and has no callers to share one. */
export function idleAtZero(strategy: Strategy): Strategy {
  if (strategy.type !== "poolmgr") return { type: strategy.type, options: { ...strategy.options, minScale: 0 } };
  const { concurrency = DEFAULTS.concurrency } = strategy.options;
  return { type: "poolmgr", options: { ...strategy.options, concurrency, retainPods: 0 } };
}

type StrategySpec = Pick<
  Spec<"Function">,
  "InvokeStrategy" | "idletimeout" | "concurrency" | "requestsPerPod" | "retainPods" | "onceOnly"
>;

function concurrencyFor(requestsPerPod: number, release: Release): Dynamic<number> {
  const shared = sharedConcurrency(release);
  if (isDynamic(requestsPerPod)) return hcl`${requestsPerPod} > 1 ? ${shared} : ${DEFAULTS.concurrency}`;
  return requestsPerPod > 1 ? shared : DEFAULTS.concurrency;
}

/** Fission's controllers write every scaling field and drop other zeros, so the spec does the same. */
export function strategySpec(strategy: Strategy, release: Release): DynamicFields<StrategySpec> {
  const {
    idleTimeoutSeconds = DEFAULTS.idleTimeoutSeconds,
    specializationTimeoutSeconds = DEFAULTS.specializationSeconds,
  } = strategy.options;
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
    const {
      requestsPerPod = DEFAULTS.requestsPerPod,
      concurrency = concurrencyFor(requestsPerPod, release),
      retainPods = 0,
      onceOnly,
    } = strategy.options;
    return {
      InvokeStrategy: invoke(0, 0, 0),
      idletimeout: idleTimeoutSeconds,
      concurrency,
      requestsPerPod,
      retainPods: isDynamic(retainPods) ? hcl`${retainPods} > 0 ? ${retainPods} : null` : retainPods || undefined,
      onceOnly: onceOnly || undefined,
    };
  }
  const { minScale = DEFAULTS.minScale, maxScale, metrics } = strategy.options;
  const { targetCpuPercent = metrics ? 0 : DEFAULTS.targetCpuPercent } = strategy.options;
  const lowestMaximum = isDynamic(minScale) ? hcl`max(${minScale}, 1)` : Math.max(minScale, 1);
  return {
    InvokeStrategy: invoke(minScale, maxScale ?? lowestMaximum, targetCpuPercent),
    idletimeout: idleTimeoutSeconds,
  };
}
