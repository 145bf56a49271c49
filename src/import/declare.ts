/** Which constructs stand for the objects, and how they refer to each other. */
import { holdsCode } from "../cluster/deployed/source";
import { executorOf } from "../fission/components/workloads";
import type { KindFacts } from "../fission/kind-facts";
import { secondsIn } from "../fission/durations";
import { BUILT_IN_TOPICS } from "../fission/events/queues";
import { factsOf, type Kind, KINDS, type Spec, TRIGGER_KINDS, type TriggerKind } from "../fission/kinds";
import type { ImportedCode } from "./code";
import { type Found, keyOf, type Named } from "./found";
import type { Inventory } from "./inventory";
import { compact, Declaration, type Form, type Props, unless } from "./model";
import {
  containerProps,
  entrypointFor,
  environmentProps,
  functionProps,
  queueProps,
  routeProps,
  scheduleProps,
} from "./props";
import { workflowProps } from "./steps";

/** By each Package's key. */
export type Codes = ReadonlyMap<string, ImportedCode>;

type Reference = Partial<Pick<Named, "namespace" | "name">>;

/** The functions that run each Package, by its key. */
export function usersByPackage(inventory: Inventory): Map<string, Found<"Function">[]> {
  const users = new Map<string, Found<"Function">[]>();
  for (const fn of inventory.all("Function")) {
    const key = keyOf({ kind: "Package", namespace: "", name: "", ...fn.spec.package?.packageref });
    users.set(key, [...(users.get(key) ?? []), fn]);
  }
  return users;
}

/** Fission's CLI ends a name that it makes up in a UUID. */
export const shortName = (name: string): string => name.replace(/(?<=.)-[\da-f]{8}(-[\da-f]{4}){2,3}[\da-f-]*$/, "");

/** Ids that the program's provider, CDKTF or this library take in a stack, and one that `constructs` cannot hold. */
const RESERVED_IDS = `k8s backend constructor fission-description fission-steps claims-fission kubectl-fission`.split(
  /\s+/,
);

export class Declarer {
  private readonly declared = new Map<string, Declaration>();
  private readonly ids = new Set(RESERVED_IDS);
  /** The functions whose destinations are being declared. */
  private readonly waiting = new Set<string>();
  private readonly functionNames: ReadonlySet<string>;
  private readonly users: ReadonlyMap<string, readonly Found<"Function">[]>;

  /** `namespace` is the stack's default. */
  constructor(
    private readonly inventory: Inventory,
    private readonly codes: Codes,
    private readonly namespace: string,
  ) {
    this.users = usersByPackage(inventory);
    this.functionNames = new Set(inventory.all("Function").map(({ name }) => name));
  }

  all(): Declaration[] {
    const { inventory, users } = this;
    const triggers = TRIGGER_KINDS.flatMap((kind) => inventory.all(kind));
    inventory.all("Environment").forEach((object) => this.environment(object));
    for (const object of inventory.all("Function")) {
      this.function(object);
      const isOwn = ({ namespace, spec }: Found<TriggerKind>): boolean =>
        namespace === object.namespace && spec.functionref?.name === object.name;
      triggers.filter(isOwn).forEach((trigger) => this.trigger(trigger));
    }
    triggers.filter((object) => !this.declared.has(keyOf(object))).forEach((object) => this.trigger(object));
    inventory
      .all("Package")
      .filter((object) => !users.has(keyOf(object)))
      .forEach((object) => this.package(object));
    for (const object of inventory.all()) {
      const isDeclared = this.declared.has(keyOf(object)) || object.kind === "Package";
      const own = (name: string): Declaration => this.referToFunction({ namespace: object.namespace, name });
      if (!isDeclared)
        this.byDescriptor(
          object,
          object.kind === "Workflow" ? workflowProps(object.spec as Spec<"Workflow">, own) : {},
        );
    }
    return [...this.declared.values()];
  }

  private freeId({ kind, name, namespace }: Named, isOwn: boolean): string {
    const [plain, word] = [
      shortName(name),
      kind === "Environment" ? "env" : kind === "Package" ? "code" : KINDS[kind as Kind].word,
    ];
    // Functions get the plain names.
    const own = kind === "Function" && isOwn ? name : undefined;
    const isFree = (id: string): boolean => !this.ids.has(id) && (id === own || !this.functionNames.has(id));
    const candidates = [own ?? plain, `${plain}-${word}`, `${name}-${word}`, `${namespace}-${name}-${word}`];
    const id = candidates.find(isFree) ?? `${name}-${this.ids.size}`;
    this.ids.add(id);
    return id;
  }

  private add(named: Named, form: Form, props: Props, adopted?: Found): Declaration {
    const namespace = form.type === "shortcut" ? undefined : unless(named.namespace, this.namespace);
    const all = compact({ ...props, namespace, labels: adopted?.labels, annotations: adopted?.annotations }) ?? {};
    const id = form.type === "shortcut" ? "" : this.freeId(named, adopted !== undefined);
    const declaration = new Declaration(named, id, form, all, adopted);
    this.declared.set(keyOf(named), declaration);
    return declaration;
  }

  /** The construct for an object, which is declared now if it has not been. One that is not imported is named. */
  private refer<K extends Kind>(
    kind: K,
    { namespace = "", name = "" }: Reference = {},
    declare: (object: Found<K>) => Declaration,
    attributes: () => Props = () => ({}),
  ): Declaration {
    const named = { kind, namespace, name };
    const object = this.inventory.get(kind, named);
    return (
      this.declared.get(keyOf(named)) ??
      (object ? declare(object) : this.add(named, { type: "fromName", className: kind }, { name, ...attributes() }))
    );
  }

  /** As the table of kinds says. */
  private byDescriptor(object: Found, more: Props = {}): Declaration {
    const { construct, props } = factsOf(object.kind).imported as Extract<KindFacts["imported"], { construct: string }>;
    return this.add(
      object,
      { type: "new", className: construct },
      { ...more, ...props?.(object.spec as never) },
      object,
    );
  }

  private referToEnvironment(reference: Reference): Declaration {
    return this.refer("Environment", reference, (object) => this.environment(object));
  }

  private referToFunction(reference: Reference): Declaration {
    return this.refer("Function", reference, (object) => this.function(object));
  }

  /** A topic is no object, so it goes by the name of a trigger that could not exist. */
  private topic(namespace: string, name: string | undefined): Declaration | undefined {
    const named = { kind: "MessageQueueTrigger" as const, namespace, name: `${name} topic` };
    if (!name || this.declared.has(keyOf(named))) return this.declared.get(keyOf(named));
    return this.add(named, { type: "new", className: "Topic" }, { name });
  }

  /** A destination that leads back to this function, or to Kafka, is left to a patch. */
  private asyncProps(object: Found<"Function">): Props {
    const {
      namespace,
      spec: { invocation },
    } = object;
    if (!invocation) return {};
    this.waiting.add(keyOf(object));
    const [onSuccess, onFailure] = [invocation.onSuccess, invocation.onFailure].map(
      ({ function: { name } = { name: "" }, topic } = {}) => {
        if (topic?.messageQueueType === BUILT_IN_TOPICS) return this.topic(namespace, topic.topic);
        return name && !this.waiting.has(keyOf({ kind: "Function", namespace, name }))
          ? this.referToFunction({ namespace, name })
          : undefined;
      },
    );
    this.waiting.delete(keyOf(object));
    const limits = { attempts: invocation.retry?.maxAttempts, maxAgeSeconds: secondsIn(invocation.maxAge) };
    return { async: compact({ ...limits, onSuccess, onFailure }) ?? {} };
  }

  private environment(object: Found<"Environment">): Declaration {
    const isBuiltHere = ({ spec }: Found<"Package">): boolean =>
      this.inventory.get("Environment", spec.environment) === object && holdsCode(spec.source ?? {});
    const props = environmentProps(object, this.inventory.all("Package").some(isBuiltHere));
    return this.byDescriptor(object, props);
  }

  private codeProps(object: Found<"Package">): Props {
    const { code, build } = this.codes.get(keyOf(object))!;
    return {
      environment: this.referToEnvironment(object.spec.environment),
      code,
      build,
      buildCommand: object.spec.buildcmd,
    };
  }

  private package(object: Found<"Package">): Declaration {
    return this.byDescriptor(object, this.codeProps(object));
  }

  private function(object: Found<"Function">): Declaration {
    const known = this.declared.get(keyOf(object));
    if (known) return known;
    if (executorOf(object) === "container")
      return this.add(
        object,
        { type: "new", className: "ContainerFunction" },
        { ...containerProps(object), ...this.asyncProps(object) },
        object,
      );
    const { packageref, functionName } = object.spec.package;
    const found = this.inventory.get("Package", packageref);
    const isOwn =
      found &&
      this.users.get(keyOf(found))?.length === 1 &&
      !found.labels &&
      !found.annotations &&
      found.namespace === object.namespace;
    const environment = (): Props => ({ environment: this.referToEnvironment(object.spec.environment) });
    const runs = isOwn
      ? this.codeProps(found)
      : { package: this.refer("Package", packageref, (each) => this.package(each), environment) };
    const entrypoint = entrypointFor(functionName, found && this.codes.get(keyOf(found)));
    const declaration = this.byDescriptor(object, {
      ...runs,
      entrypoint,
      ...functionProps(object),
      ...this.asyncProps(object),
    });
    if (isOwn) declaration.ownPackage = found;
    return declaration;
  }

  private trigger(object: Found<TriggerKind>): Declaration {
    const { kind, namespace, spec } = object;
    const target = (name: string): Declaration => this.referToFunction({ namespace, name });
    const { name = "", functionweights } = spec.functionref ?? {};
    const shortcut = (method: string, props: Props, first: string): Declaration =>
      this.add(
        object,
        { type: "shortcut", parent: target(name), method, first: first in props ? first : undefined },
        props,
        object,
      );
    if (kind === "TimeTrigger") return shortcut("addSchedule", scheduleProps(object as Found<typeof kind>), "cron");
    const { messageQueueType, topic, errorTopic, respTopic, maxRetries = 0 } = spec as Spec<"MessageQueueTrigger">;
    if (messageQueueType === BUILT_IN_TOPICS && topic) {
      const form = {
        type: "shortcut",
        parent: this.topic(namespace, topic)!,
        method: "subscribe",
        first: "function",
      } as const;
      const topics = { errorTopic: this.topic(namespace, errorTopic), responseTopic: this.topic(namespace, respTopic) };
      return this.add(object, form, { function: target(name), name: object.name, maxRetries, ...topics }, object);
    }
    if (kind !== "HTTPTrigger") {
      const props = kind === "MessageQueueTrigger" ? queueProps(object as Found<typeof kind>) : {};
      return this.byDescriptor(object, { function: target(name), ...props });
    }
    const props = routeProps(object as Found<typeof kind>);
    if (!functionweights) return shortcut("addRoute", props, "path");
    const weights = Object.entries(functionweights).map(([each, weight]) => ({ function: target(each), weight }));
    return this.byDescriptor(object, { ...props, weights });
  }
}
