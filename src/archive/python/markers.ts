/** Environment markers, the conditions of PEP 508, and the pods for which they are judged. */
import { UserError } from "../../base/user-error";
import { accepts, normalize, type Requirement } from "./requirement";

/** A kind of pod that the code may come to run in. */
export interface Pod {
  readonly machine: "x86_64" | "aarch64";
  /** As in `3.13`. */
  readonly python: string;
}

const MACHINES = ["x86_64", "aarch64"] as const;
const PYTHONS = Array.from({ length: 10 }, (_, index) => `3.${8 + index}`);

const TOKEN = /'[^']*'|"[^"]*"|===|[<>=!~]=|not\s+in\b|[\w.]+|\S/g;

/** The nodes may be of either kind, and an image that the library does not know may have any Python. */
export function podsWith(python: string | undefined): Pod[] {
  return MACHINES.flatMap((machine) => (python ? [python] : PYTHONS).map((each) => ({ machine, python: each })));
}

/** Images follow the newest patch release. */
export const fullVersionOf = ({ python }: Pod): string => `${python}.99`;

function variablesOf(pod: Pod, extra: string): Record<string, string> {
  return {
    ...{ os_name: "posix", sys_platform: "linux", platform_system: "Linux", platform_machine: pod.machine },
    ...{ platform_release: "", platform_version: "", platform_python_implementation: "CPython" },
    ...{ implementation_name: "cpython", implementation_version: fullVersionOf(pod) },
    ...{ python_version: pod.python, python_full_version: fullVersionOf(pod), extra },
  };
}

function compare(left: string, operator: string, right: string): boolean | undefined {
  if (/in$/.test(operator)) return right.includes(left) === (operator === "in");
  if (!/^(===?|[!~<>]=|[<>])$/.test(operator)) return undefined;
  if ([left, right].every((side) => /^\d+(\.\w+)*(\.\*)?$/.test(side))) return accepts(operator + right, left);
  return operator === "!=" ? left !== right : operator.includes("=") && left === right;
}

export function holds(marker: string | undefined, pod: Pod, extra: string = ""): boolean {
  const tokens = [...(marker?.match(TOKEN) ?? [])];
  if (tokens.length === 0) return true;
  const variables = variablesOf(pod, extra);
  const refuse = (): never => {
    throw new UserError(`The marker "${marker}" cannot be read. Correct it.`);
  };
  const take = (token: string): boolean => tokens[0] === token && tokens.shift() !== undefined;
  const valueOf = (token: string): string =>
    /^['"]./.test(token) ? token.slice(1, -1) : (variables[token.replaceAll(".", "_")] ?? refuse());
  const term = (): boolean => {
    if (take("(")) {
      const inner = either();
      return take(")") ? inner : refuse();
    }
    const [left = "", operator = "", right = ""] = tokens.splice(0, 3);
    const spelled = [left, right].includes("extra") ? normalize : String;
    return compare(spelled(valueOf(left)), operator, spelled(valueOf(right))) ?? refuse();
  };
  const series = (word: string, part: () => boolean): boolean[] => {
    const results = [part()];
    while (take(word)) results.push(part());
    return results;
  };
  const either = (): boolean => series("or", () => series("and", term).every(Boolean)).some(Boolean);
  const result = either();
  return tokens.length > 0 ? refuse() : result;
}

/** Undefined if `some` are `all`. */
function markerFor(some: readonly Pod[], all: readonly Pod[]): string | undefined {
  const pythonsOn = (pods: readonly Pod[], machine: string): string =>
    pods.flatMap((pod) => (pod.machine === machine ? pod.python : [])).join(" ");
  const [intel = "", arm = ""] = MACHINES.map((machine) => pythonsOn(some, machine));
  const ofPython = (list: string): string[] =>
    list === pythonsOn(all, "x86_64") ? [] : [`python_version in "${list}"`];
  if (intel === arm) return ofPython(intel)[0];
  const on = (operator: string, list: string): string[] =>
    list ? [[`platform_machine ${operator} "x86_64"`, ...ofPython(list)].join(" and ")] : [];
  return [...on("==", intel), ...on("!=", arm)].join(" or ");
}

/** What each of `pods` needs, as one list. A requirement has a marker only if some of them do without it. */
export function forAll(pods: readonly Pod[], needsOf: (pod: Pod) => readonly Requirement[]): Requirement[] {
  const found = new Map<string, { requirement: Requirement; pods: Set<Pod> }>();
  for (const pod of pods) {
    for (const requirement of needsOf(pod)) {
      const key = JSON.stringify([requirement.name, requirement.extras, requirement.versions, requirement.source]);
      if (!found.has(key)) found.set(key, { requirement, pods: new Set() });
      found.get(key)!.pods.add(pod);
    }
  }
  return [...found.values()].map((each) => ({ ...each.requirement, marker: markerFor([...each.pods], pods) }));
}
