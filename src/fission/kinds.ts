/** The table of Fission's kinds. The constructs, the tools and the local cluster all go by it. */
import type { z } from "zod";
import { canarySchema, environmentSchema, functionSchema, packageSchema, tenantSchema } from "./specs";
import { TRIGGERS } from "./triggers";
import type { Feature, Release } from "./releases";

export const API_GROUP = "fission.io";
export const API_VERSION = "fission.io/v1";

export interface KindFacts {
  /** Names the kind in API paths. */
  readonly plural: string;
  /** What users call it, as in `pause --kind time`. */
  readonly word: string;
  /** What a release must have for it. @default - each supported one has the kind */
  readonly since?: Feature;
  readonly spec: z.ZodType;
}

export const KINDS = {
  Environment: { plural: "environments", word: "environment", spec: environmentSchema },
  Package: { plural: "packages", word: "package", spec: packageSchema },
  Function: { plural: "functions", word: "function", spec: functionSchema },
  ...TRIGGERS,
  CanaryConfig: { plural: "canaryconfigs", word: "canary", spec: canarySchema },
  FissionTenant: { plural: "fissiontenants", word: "tenant", since: "tenant", spec: tenantSchema },
} satisfies Record<string, KindFacts>;

export type Kind = keyof typeof KINDS;
export type Spec<K extends Kind> = z.infer<(typeof KINDS)[K]["spec"]>;

export type TriggerKind = keyof typeof TRIGGERS;
export const TRIGGER_KINDS = Object.keys(TRIGGERS) as TriggerKind[];

export const factsOf = (kind: Kind): KindFacts => KINDS[kind];

export function kindsOf(release: Release): Kind[] {
  return (Object.keys(KINDS) as Kind[]).filter((kind) => release.has(factsOf(kind).since));
}

export function triggerKindOf(word: string | undefined): TriggerKind | undefined {
  return TRIGGER_KINDS.find((kind) => KINDS[kind].word === word);
}
