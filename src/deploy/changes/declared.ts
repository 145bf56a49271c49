/** What a plan does to one construct that the stack declares. */
import type { DescribedObject, DescribedOwner, Role, StackDescription } from "../../contracts/stack-description";
import { isGated } from "../../fission/code/adapted-entrypoints";
import { isRootTemplate } from "../../fission/events/root";
import { type Protection, protectionInWords, protectionOf } from "../../fission/events/protection";
import { KINDS } from "../../fission/kinds";
import { GATE_ANNOTATION } from "../../fission/labels";
import { blockOf, type Owners } from "../owners";
import { does, type ResourceChange } from "../plan";
import type { Change } from "./change";
import { type Difference, inWords } from "../../fission/differences";
import { fileLines } from "./files";
import { differencesOf, objectAfter, objectBefore, type PlannedObject, routeName } from "./objects";
import { protectionLines } from "./protection";

export interface Context {
  readonly description: StackDescription;
  readonly owners: Owners;
  /** The folder of `cdktf.json`. */
  readonly project: string;
}

type Line = Pick<Change, "action" | "detail" | "opens"> & { readonly endsService?: boolean };

const NOUNS: Partial<Record<string, string>> = { http: "route", time: "schedule", mq: "queue trigger", watch: "watch" };

export const wordOf = (kind: DescribedOwner["kind"]): string => (kind === "Job" ? "job" : KINDS[kind].word);
export const carriesCalls = (kind: string): boolean => kind === "Function" || kind === "HTTPTrigger";

/** For an object that is written though none of its settings differs. */
export const UNEXPLAINED = "written again, after a change on the cluster or in what it uses";

const GATE_WORDS: Partial<Record<string, string>> = {
  "new function": "new gate",
  [UNEXPLAINED]: "restarts with its routes' rules",
};

export const NAMESPACE_DELETED = {
  action: "remove",
  detail: "its namespace is deleted, with all that is in it",
  endsService: true,
} as const;

/** The library's Secret gets a new name with each value, which says nothing of any one variable. */
const withoutOwnSecret = (found: readonly Difference[]): Difference[] =>
  found.filter(({ path, after }) => !path.endsWith(".secretKeyRef.name") || typeof after !== "object");

const changed = (details: readonly string[]): Line[] => details.map((detail) => ({ action: "change", detail }));

/** Whether requests that reach a route now would not afterwards. */
function losesRequests({ path, before, after }: Difference): boolean {
  if (path === "spec.methods")
    return String(before)
      .split(", ")
      .some((method) => !String(after).includes(method));
  return path === "spec.relativeurl" || path === "spec.prefix" || (path === "spec.host" && Boolean(after));
}

export class OwnerChanges {
  private readonly objects: readonly DescribedObject[];
  private readonly main?: DescribedObject;

  /** `resources` are the construct's, with those that do not change. */
  constructor(
    private readonly owner: DescribedOwner,
    private readonly resources: readonly ResourceChange[],
    private readonly context: Context,
  ) {
    this.objects = context.description.objects.filter(({ address }) => owner.addresses.includes(address));
    const path = owner.kind === "Job" ? `${owner.construct}/Function` : owner.construct;
    this.main = this.objects.find(({ construct }) => construct === path);
  }

  list(): Change[] {
    const principal = this.context.owners.principal(this.owner);
    const common = { subject: this.subject(principal), kind: wordOf(principal.kind), endsService: false };
    return this.lines(principal !== this.owner).map((line) => ({ ...common, ...line }));
  }

  private subject({ construct }: DescribedOwner): string {
    const { description, owners } = this.context;
    const { methods, host, path, isPrefix } = description.routes.find((route) => route.construct === construct) ?? {};
    if (path) return routeName({ methods, host, [isPrefix ? "prefix" : "relativeurl"]: path });
    const before = this.owner.kind === "HTTPTrigger" && this.resources.map(objectBefore).find(Boolean);
    return before && this.owner.addresses.length === 0 ? routeName(before.spec) : owners.label(construct);
  }

  private lines(isPart: boolean): Line[] {
    const { owner, resources } = this;
    if (owner.addresses.length === 0)
      return !isPart && resources.some((each) => does(each, "forget"))
        ? [{ action: "let go", detail: "let go, and stays on the cluster" }]
        : [];
    if (owner.kind === "Package") return this.codeLines(isPart);
    if (isPart) return this.innerRouteLines();
    if (this.isOfGate) return this.gateLines();
    const runs = this.withRole("run").some((each) => does(each, "create"));
    const lines = [...this.objectLines(), ...this.namespaceLines()];
    return runs ? [...lines, { action: "run", detail: "will run" }] : lines;
  }

  private withRole(role: Role): ResourceChange[] {
    return this.resources.filter(({ address }) => blockOf(address) === this.owner.roles[role]);
  }

  private instancesOf(object: DescribedObject | undefined): ResourceChange[] {
    // By the logical id alone, so that the other applier's resource counts during a switch.
    return this.resources.filter(
      ({ type, name }) => type.endsWith("_manifest") && name === object?.address.split(".")[1],
    );
  }

  private objectLines(): Line[] {
    const { kind } = this.owner;
    const instances = this.instancesOf(this.main);
    const old = instances.find(({ change }) => change.before);
    const next = instances.find(({ change }) => change.after);
    const added = [`new ${NOUNS[wordOf(kind)] ?? wordOf(kind)}`, protectionInWords(this.protection) ?? []].flat();
    if (!old) return next ? [{ action: "add", detail: added.join(", ") }] : this.ownSettingLines();
    if (!next) return [{ action: "remove", detail: "removed", endsService: carriesCalls(kind) }];

    const isUntouched = old === next && does(next, "no-op");
    const all = isUntouched ? [] : differencesOf(old, next, this.main?.content);
    const protection = protectionOf(objectBefore(old)?.metadata);
    const implied = [
      ...(this.copies.length > 0 ? ["spec.environment.name"] : []),
      ...((protection ?? this.protection) ? ["spec.functionref", "spec.invocationMode"] : []),
    ];
    const found = all.filter(({ path }) => !implied.some((start) => path.startsWith(start)));
    const lost = kind === "HTTPTrigger" ? inWords(found.filter(losesRequests)) : [];
    const lines = [
      ...changed(inWords(withoutOwnSecret(found))).map((line) => ({
        ...line,
        endsService: lost.includes(line.detail),
      })),
      ...this.ownSettingLines(),
      ...protectionLines(protection, this.protection),
    ];
    if (old !== next) return [...changed(["moves to the other applier"]), ...lines];
    if (next.change.importing) return [{ action: "adopt", detail: "adopted" }, ...lines];
    if (does(next, "delete") && kind !== "Job")
      return [{ action: "change", detail: "deleted and created again", endsService: carriesCalls(kind) }, ...lines];
    return lines.length > 0 || isUntouched || kind === "Job" ? lines : changed([this.hiddenCause(old)]);
  }

  /** What the library has changed because of other routes. */
  private hiddenCause(old: ResourceChange): string {
    const [before, after] = [objectBefore(old), this.main?.content as PlannedObject | undefined];
    const specOf = (object?: PlannedObject): { prefix?: unknown; package?: { functionName?: unknown } } =>
      object?.spec ?? {};
    const hasGate = (object: PlannedObject | undefined, protection: unknown): boolean =>
      protection !== undefined || isGated(String(specOf(object).package?.functionName));
    const isBehind = hasGate(after, this.protection);
    if (isBehind !== hasGate(before, protectionOf(before?.metadata)))
      return isBehind ? "comes behind a gate" : "is no longer behind a gate";
    const { prefix } = specOf(after);
    const isRoot = typeof prefix === "string" && isRootTemplate(prefix);
    return isRoot && prefix !== specOf(before).prefix ? "makes way for the other routes as they now are" : UNEXPLAINED;
  }

  /** What the plan does not know is absent, and so differs from what is there. */
  private get protection(): Protection | undefined {
    const described = this.context.description.routes.find(
      ({ construct }) => construct === this.owner.construct,
    )?.protection;
    const next = described && this.instancesOf(this.main).find(({ change }) => change.after);
    return (next && protectionOf(objectAfter(next)?.metadata)) ?? described;
  }

  private get isOfGate(): boolean {
    return Boolean((this.main?.content as PlannedObject | undefined)?.metadata.annotations?.[GATE_ANNOTATION]);
  }

  /** Its routes say what its rules are. */
  private gateLines(): Line[] {
    if (this.owner.kind !== "Function") return [];
    return this.objectLines().map((line) => ({ ...line, detail: GATE_WORDS[line.detail] ?? line.detail }));
  }

  /** All else about it follows from the route that it is part of. */
  private innerRouteLines(): Line[] {
    const [instance] = this.instancesOf(this.main);
    if (!instance?.change.before || !does(instance, "update")) return [];
    const found = differencesOf(instance, instance, this.main?.content);
    return changed(inWords(found.filter(({ path }) => /^spec\.(functionref|invocationMode)/.test(path))));
  }

  private get copies(): ResourceChange[] {
    const declared = this.instancesOf(
      this.objects.find((object) => object !== this.main && object.kind === "Environment"),
    );
    const isCopy = (each: ResourceChange): boolean =>
      this.owner.kind !== "Environment" && objectBefore(each)?.kind === "Environment";
    return [...new Set([...declared, ...this.resources.filter(isCopy)])];
  }

  /** A function's own variables and resources are in its copy of the Environment, and in a Secret. */
  private ownSettingLines(): Line[] {
    const { copies } = this;
    const old = copies.find(({ change }) => change.before);
    const next = copies.find(({ change }) => change.after);
    if (!old && next) return changed(["gets variables or resources of its own"]);
    if (old && !next) return changed(["loses its own variables and resources"]);
    if (!old || !next || does(next, "no-op")) return changed(this.secretLines());
    const { content } = this.objects.find(({ address }) => address === blockOf(next.address)) ?? {};
    const found = differencesOf(old, next, content).filter(({ path }) => path !== "spec.poolsize");
    return changed([...new Set([...inWords(withoutOwnSecret(found)), ...this.secretLines()])]);
  }

  private secretLines(): string[] {
    const secret = this.withRole("variables").find((each) => does(each, "create"));
    const [before, after] = [secret?.change.before?.data, secret?.change.after?.data] as (
      Record<string, string> | undefined
    )[];
    if (!secret || !before) return [];
    if (!after) return ["secret variables may change"];
    return [...new Set([...Object.keys(before), ...Object.keys(after)])]
      .filter((name) => before[name] !== after[name])
      .map((name) => `variable ${name} ${!(name in before) ? "added" : name in after ? "changed" : "may change"}`);
  }

  private namespaceLines(): Line[] {
    const namespace = this.resources.find(({ type }) => type === "kubernetes_namespace_v1");
    if (namespace && does(namespace, "delete")) return [NAMESPACE_DELETED];
    const isNew =
      !this.main && this.owner.kind === "FissionTenant" && this.resources.some(({ change }) => !change.before);
    return isNew ? [{ action: "add", detail: "new tenant" }] : [];
  }

  /** `isPart` if it is a function's own Package, whose first deploy goes without saying. */
  private codeLines(isPart: boolean): Line[] {
    const { description, project } = this.context;
    const instances = this.instancesOf(this.main);
    const [listing] = this.withRole("listing");
    const { source } = description.packages.find(({ construct }) => construct === this.owner.construct) ?? {};
    const files = listing ? fileLines(listing, source, project) : [];
    if (files.length > 0) return changed(files);
    if (!instances.some((each) => does(each, "create"))) return [];
    if (instances.some(({ change }) => change.before)) return changed(["code rolls out again"]);
    return isPart ? [] : [{ action: "add", detail: "new package" }];
  }
}
