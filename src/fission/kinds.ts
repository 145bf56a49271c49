/** The table of Fission's kinds. The constructs, the tools and the local cluster all go by it. */
import type { z } from "zod";
import { canarySchema, environmentSchema, functionSchema, packageSchema, tenantSchema } from "./specs";
import { TRIGGERS } from "./triggers";
import type { Feature, Release } from "./releases";

export const API_GROUP = "fission.io";
export const API_VERSION = "fission.io/v1";

/** A new kind needs a row here, a construct, and its export. See doc/extending.md. */
export interface KindFacts {
  /** Names the kind in API paths. */
  readonly plural: string;
  /** What users call it, as in `pause --kind time`. */
  readonly word: string;
  readonly spec: z.ZodType;
  /** What a release must have for it. @default - each supported one has the kind */
  readonly since?: Feature;
  /** Its objects are in no namespace. */
  readonly isClusterScoped?: boolean;
  /**
   * Who writes its objects: nearly every stack, only a stack that has its construct, or only Fission. That decides
   * whether a deployer needs leave to write them, may do without, or never does.
   */
  readonly writtenBy: "every stack" | "some stacks" | "Fission";
  /**
   * What `import` makes of an object: the construct of that name, with a patch for each field that `props` leaves
   * different, or a note that says why it is left out.
   */
  readonly imported: { readonly construct: string; props?(spec: never): object } | { readonly never: string };
}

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
  ({ isClusterScoped, writtenBy }) => !isClusterScoped && writtenBy !== "Fission",
);

export function kindsOf(release: Release): Kind[] {
  return kindsWhere(({ since }) => release.has(since));
}

export function triggerKindOf(word: string | undefined): TriggerKind | undefined {
  return TRIGGER_KINDS.find((kind) => KINDS[kind].word === word);
}
