/** The table of Fission's kinds. The constructs, the tools and the local cluster all go by it. */
import type { z } from "zod";
import type { KindFacts } from "./kind-facts";
import type { Release } from "./releases";
import {
  aliasSchema,
  canarySchema,
  environmentSchema,
  functionSchema,
  packageSchema,
  tenantSchema,
  versionSchema,
} from "./specs";
import { TRIGGERS } from "./triggers";
import { runSchema, workflowSchema } from "./workflows/spec";

export const API_GROUP = "fission.io";
export const API_VERSION = "fission.io/v1";

/** Each can name only those before it. */
export const KINDS = {
  Environment: {
    plural: "environments",
    word: "environment",
    spec: environmentSchema,
    writtenBy: "every stack",
    imported: { construct: "Environment" },
  },
  Package: {
    plural: "packages",
    word: "package",
    spec: packageSchema,
    writtenBy: "every stack",
    imported: { construct: "Package" },
  },
  Function: {
    plural: "functions",
    word: "function",
    spec: functionSchema,
    writtenBy: "every stack",
    imported: { construct: "Function" },
  },
  ...TRIGGERS,
  CanaryConfig: {
    plural: "canaryconfigs",
    word: "canary",
    spec: canarySchema,
    writtenBy: "some stacks",
    imported: { never: "A rollout cannot be taken over halfway. Declare a Canary for the next one" },
  },
  Workflow: {
    plural: "workflows",
    word: "workflow",
    spec: workflowSchema,
    since: "workflows",
    writtenBy: "some stacks",
    imported: { construct: "Workflow" },
  },
  WorkflowRun: {
    plural: "workflowruns",
    word: "run",
    spec: runSchema,
    since: "workflows",
    writtenBy: "Fission",
    imported: { never: "A run is no part of a stack" },
  },
  FunctionVersion: {
    plural: "functionversions",
    word: "version",
    spec: versionSchema,
    since: "versions",
    writtenBy: "Fission",
    imported: { never: "Fission makes versions" },
  },
  FunctionAlias: {
    plural: "functionaliases",
    word: "alias",
    spec: aliasSchema,
    since: "versions",
    writtenBy: "people",
    imported: { never: "It stays as it is, and `fission alias` moves it. For rollbacks the library has releases" },
  },
  FissionTenant: {
    plural: "fissiontenants",
    word: "tenant",
    spec: tenantSchema,
    since: "tenant",
    isClusterScoped: true,
    writtenBy: "some stacks",
    imported: { never: "Declare a Tenant, which takes over a namespace that exists" },
  },
} satisfies Record<string, KindFacts>;

export type Kind = keyof typeof KINDS;
export type Spec<K extends Kind> = z.infer<(typeof KINDS)[K]["spec"]>;

export type TriggerKind = keyof typeof TRIGGERS;
export const TRIGGER_KINDS = Object.keys(TRIGGERS) as TriggerKind[];

export const factsOf = (kind: Kind): KindFacts => KINDS[kind];

export function kindsWhere(test: (facts: KindFacts) => unknown): Kind[] {
  return (Object.keys(KINDS) as Kind[]).filter((kind) => test(KINDS[kind]));
}

/** Those that a stack can have in one of its namespaces. */
export const NAMESPACED_KINDS = kindsWhere(
  ({ isClusterScoped, writtenBy }) => !isClusterScoped && writtenBy.includes("stack"),
);

export function kindsOf(release: Release): Kind[] {
  return kindsWhere(({ since }) => release.has(since));
}

export function triggerKindOf(word: string | undefined): TriggerKind | undefined {
  return TRIGGER_KINDS.find((kind) => KINDS[kind].word === word);
}
