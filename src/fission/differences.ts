/** The differences between two states of a Fission object, in the words of the props. */
import { isDeepStrictEqual } from "node:util";
import { UNKNOWN } from "../contracts/stack-description";
import { entrypointOf } from "./code/adapted-entrypoints";
import { isRootTemplate } from "./events/root";

export interface Versions {
  /** As it is, and as it was last declared. */
  readonly live: unknown;
  readonly declared: unknown;
  /** As it is declared now, with `UNKNOWN` for tokens, and as Terraform plans it, with gaps for what it cannot know. */
  readonly wanted: unknown;
  readonly planned: unknown;
}

export interface Difference {
  readonly path: string;
  readonly before: unknown;
  /** `UNKNOWN` for a token, whose value may be a secret. */
  readonly after: unknown;
  readonly isCertain: boolean;
}

const EXECUTION = "InvokeStrategy.ExecutionStrategy";

/** The fields whose values a diff prints. Of any other it only says that it changes. */
const SETTINGS: Record<string, string> = {
  functionTimeout: "timeout",
  idletimeout: "idle timeout",
  "package.functionName": "entrypoint",
  "environment.name": "environment",
  [`${EXECUTION}.ExecutorType`]: "executor",
  [`${EXECUTION}.MinScale`]: "minScale",
  [`${EXECUTION}.MaxScale`]: "maxScale",
  [`${EXECUTION}.TargetCPUPercent`]: "targetCpuPercent",
  [`${EXECUTION}.SpecializationTimeout`]: "specialization timeout",
  "podspec.containers.0.image": "image",
  "runtime.image": "image",
  "builder.image": "builder image",
  poolsize: "pool size",
  terminationGracePeriod: "termination grace",
  configmaps: "configMaps",
  relativeurl: "path",
  "functionref.name": "function",
  createingress: "ingress",
  ...Object.fromEntries(
    "concurrency requestsPerPod retainPods onceOnly secrets version prefix keepPrefix host method methods cron subpath topic maxRetries"
      .split(" ")
      .map((name) => [name, name]),
  ),
};
const AMOUNT = /^(builder\.container\.|podspec\.containers\.0\.)?resources\.(limits|requests)\.(memory|cpu)$/;
const WEIGHT = /^functionref\.functionweights\.(.*)/;
const VARIABLE = /^(builder\.)?.*\benv\.(.+?)(\.value|\.valueFrom(\..*)?|\.name)?$/;

/** The library's own doing, and what follows from another line. */
const UNSAID =
  /^(spec\.package\.packageref|metadata\.annotations\.cdktf-fission\/)|CDKTF_FISSION_METADATA|\.(container|containers\.0)\.name$/;

type Tree = Record<string, unknown>;

const isUnknown = (value: unknown): boolean => isDeepStrictEqual(value, UNKNOWN);
const isTree = (value: unknown): value is Tree => typeof value === "object" && value !== null && !isUnknown(value);
const childOf = (parent: unknown, key: string): unknown =>
  isTree(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined;

/** Lists as trees: variables by name, and others by index. A list of names or words is one text. */
function normalized(value: unknown, key = ""): unknown {
  if (key === "functionName" && typeof value === "string") return entrypointOf(value);
  if ((key === "prefix" || key === "relativeurl") && typeof value === "string" && isRootTemplate(value)) return "/";
  if (!isTree(value)) return value;
  if (!Array.isArray(value))
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, normalized(item, name)]));
  const items =
    key === "secrets" || key === "configmaps" ? value.map((item) => childOf(item, "name")) : (value as unknown[]);
  if (!items.some(isTree)) return items.some(isUnknown) ? UNKNOWN : items.join(", ");
  const keyOf = (item: unknown, index: number): unknown => (key === "env" ? childOf(item, "name") : index);
  return Object.fromEntries(items.map((item, index) => [keyOf(item, index), normalized(item)]));
}

/** Fission drops zeros, and the provider fills in nulls and respells numbers. */
function essence(value: unknown): string {
  if (!isTree(value)) return value ? JSON.stringify(value).replace(/^"|"$/g, "") : "";
  const parts = Object.entries(value)
    .map(([key, item]) => [key, essence(item)])
    .filter(([, item]) => item);
  return parts.length > 0 ? JSON.stringify(parts.sort()) : "";
}

function compare(path: string, { live, declared, wanted, planned }: Versions): Difference[] {
  if (UNSAID.test(path)) return [];
  if (isTree(wanted) || (!isUnknown(wanted) && isTree(declared))) {
    const keys = new Set([wanted, declared].flatMap((tree) => (isTree(tree) ? Object.keys(tree) : [])));
    return [...keys].flatMap((key) =>
      compare(path ? `${path}.${key}` : key, {
        live: childOf(live, key),
        declared: childOf(declared, key),
        wanted: childOf(wanted, key),
        planned: childOf(planned, key),
      }),
    );
  }
  const isCertain = !isUnknown(wanted) || planned !== undefined;
  const isSame = isCertain && essence(live) === essence(isUnknown(wanted) ? planned : wanted);
  return isSame ? [] : [{ path, before: live, after: wanted, isCertain }];
}

export function differences({ live, declared, wanted, planned }: Versions): Difference[] {
  const content = (object: unknown): unknown => {
    const [labels, annotations] = ["labels", "annotations"].map((key) => childOf(childOf(object, "metadata"), key));
    return normalized({ metadata: { labels, annotations }, spec: childOf(object, "spec") });
  };
  return compare("", {
    live: content(live),
    declared: content(declared),
    wanted: content(wanted),
    planned: content(planned),
  });
}

function settingAt(field: string): string | undefined {
  const [, place = "", side, amount] = AMOUNT.exec(field) ?? [];
  if (amount)
    return `${place.startsWith("builder") ? "builder " : ""}${amount}${side === "requests" ? " request" : ""}`;
  return WEIGHT.test(field)
    ? field.replace(WEIGHT, "weight of $1")
    : Object.hasOwn(SETTINGS, field)
      ? SETTINGS[field]
      : undefined;
}

/** Whether a diff prints the value at this path. */
export function isPrinted(path: string): boolean {
  const field = path.replace(/^spec\./, "");
  return !VARIABLE.test(field) && settingAt(field) !== undefined;
}

function variableLine(name: string, found: readonly Difference[]): string {
  const itself = found.find(({ path }) => path.endsWith(`.env.${name}.name`));
  if (itself) return itself.before ? "removed" : "added";
  return found.some(({ isCertain }) => isCertain) ? "changed" : "may change";
}

export function inWords(found: readonly Difference[]): string[] {
  const shown = (value: unknown): string => (value === 0 || value === false ? String(value) : essence(value) || "none");
  const lines = found.map(({ path, before, after, isCertain }) => {
    const field = path.replace(/^spec\./, "");
    const [, builder, variable] = VARIABLE.exec(field) ?? [];
    if (variable) {
      const ofVariable = found.filter((each) => VARIABLE.exec(each.path.replace(/^spec\./, ""))?.[2] === variable);
      return `${builder ? "builder " : ""}variable ${variable} ${variableLine(variable, ofVariable)}`;
    }
    const setting = settingAt(field);
    if (setting && !isUnknown(after)) return `${setting} ${shown(before)} → ${shown(after)}`;
    const name =
      setting ??
      field
        .replace(/^metadata\./, "")
        .split(".")
        .slice(0, 3)
        .join(".");
    return `${name} ${isCertain ? "changed" : "may change"}`;
  });
  return [...new Set(lines)];
}
