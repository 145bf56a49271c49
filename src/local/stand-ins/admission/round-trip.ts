/** What an object gains and loses when Fission reads it into a Go struct and writes the whole of it back. */
import type { Stored } from "../../../cluster/api/objects";
import { duration, secondsIn } from "../../../fission/durations";
import type { Resources } from "../../../fission/pod-spec";
import { quantityValue } from "../../../fission/quantities";
import type { ArchiveSpec } from "../../../fission/specs";
import type { WorkflowSpec } from "../../../fission/workflows/spec";

const DECIMAL_SUFFIXES = ["m", "", "k", "M", "G", "T"];
const BINARY_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti"];

/** The form in which Kubernetes prints a quantity: `0.5` is `500m`, and `1024Mi` is `1Gi`. */
function canonicalQuantity(quantity: string): string {
  const [, digits, suffix = ""] = /^([\d.]+)([A-Za-z]*)$/.exec(quantity) ?? [];
  const [suffixes, base] = suffix.endsWith("i") ? [BINARY_SUFFIXES, 1024] : [DECIMAL_SUFFIXES, 1000];
  if (!digits || !suffixes.includes(suffix)) return quantity;
  let amount = Math.round(Number(digits) * base ** suffixes.indexOf(suffix));
  if (amount === 0) return "0";
  let step = 0;
  for (; amount % base === 0 && step < suffixes.length - 1; step++) amount /= base;
  return `${amount}${suffixes[step]}`;
}

/** Go's `omitempty`. */
function omitEmpty<T extends object>(value: T, ...keys: (keyof T)[]): T {
  const isEmpty = (field: unknown): boolean => !field || (Array.isArray(field) && field.length === 0);
  const kept = Object.entries(value).filter(([key, field]) => !keys.includes(key as keyof T) || !isEmpty(field));
  return Object.fromEntries(kept) as T;
}

function roundTripResources({ requests = {}, limits = {} }: Resources = {}): Resources {
  const lists = Object.entries({ requests, limits }).filter(([, list]) => Object.keys(list).length > 0);
  const canonical = (list: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(list).map(([name, quantity]) => [name, canonicalQuantity(String(quantity))]));
  return Object.fromEntries(lists.map(([name, list]) => [name, canonical(list)]));
}

function respelled(text: string | undefined): string | undefined {
  return Number.isInteger(secondsIn(text)) ? duration(secondsIn(text)!) : text;
}

export function roundTripFunction(fn: Stored<"Function">): Stored<"Function"> {
  const { InvokeStrategy, package: code, resources, podspec, invocation, state } = fn.spec;
  const zeros = { ExecutorType: "", MinScale: 0, MaxScale: 0, TargetCPUPercent: 0, SpecializationTimeout: 0 };
  const packageref = omitEmpty({ name: "", namespace: "", ...code.packageref }, "resourceversion");
  const spec: typeof fn.spec = {
    ...fn.spec,
    InvokeStrategy: {
      StrategyType: InvokeStrategy.StrategyType ?? "",
      ExecutionStrategy: { ...zeros, ...InvokeStrategy.ExecutionStrategy },
    },
    package: omitEmpty({ ...code, packageref }, "functionName"),
    resources: roundTripResources(resources),
    invocation: invocation && {
      ...invocation,
      retry: {
        ...invocation.retry,
        backoffBase: respelled(invocation.retry?.backoffBase),
        backoffCap: respelled(invocation.retry?.backoffCap),
      },
      maxAge: respelled(invocation.maxAge),
    },
    state: state && { ...state, defaultTTL: respelled(state.defaultTTL) },
    podspec: podspec && {
      ...podspec,
      containers: podspec.containers.map((each) => ({ ...each, resources: roundTripResources(each.resources) })),
    },
  };
  const scalars = ["functionTimeout", "concurrency", "requestsPerPod", "retainPods", "onceOnly"] as const;
  return { ...fn, spec: omitEmpty(spec, "secrets", "configmaps", ...scalars) };
}

export function roundTripWorkflow(spec: WorkflowSpec): WorkflowSpec {
  return JSON.parse(JSON.stringify(spec), (key, value: unknown) => {
    const canonical = /^numeric[A-Z]/.test(key) && canonicalQuantity(String(value));
    return canonical && quantityValue(canonical) === quantityValue(value) ? canonical : value;
  }) as WorkflowSpec;
}

export function roundTripPackage(pkg: Stored<"Package">): Stored<"Package"> {
  const archive = (given: ArchiveSpec = {}): ArchiveSpec =>
    omitEmpty({ ...given, checksum: omitEmpty(given.checksum ?? {}, "type", "sum") }, "type", "literal", "url");
  const spec = { ...pkg.spec, source: archive(pkg.spec.source), deployment: archive(pkg.spec.deployment) };
  return { ...pkg, spec: omitEmpty(spec, "buildcmd") };
}
