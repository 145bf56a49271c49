import type { z } from "zod";
import type { Feature } from "./releases";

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
   * Who writes its objects: nearly every stack, only a stack that has its construct, only Fission, or people with other tools. That decides
   * whether a deployer needs leave to write them, may do without, or never does.
   */
  readonly writtenBy: "every stack" | "some stacks" | "Fission" | "people";
  /**
   * What `import` makes of an object: the construct of that name, with a patch for each field that `props` leaves
   * different, or a note that says why it is left out.
   */
  readonly imported:
    { readonly construct: string; readonly props?: (spec: never) => object } | { readonly never: string };
}
