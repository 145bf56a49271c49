/** What each copy of an Environment that runs functions has in common, whoever makes it. */
import type { Spec } from "./kinds";

/** With a pool of its own size, and no builder. Version 2 is the same as 3 but for its pool of 3. */
export function withOwnPool(spec: Spec<"Environment">, poolsize: number): Spec<"Environment"> {
  return { ...spec, version: spec.version === 2 ? 3 : spec.version, builder: undefined, poolsize };
}

/** Those that a copy makes anew. */
type Remade = "version" | "runtime" | "builder" | "poolsize" | "resources";

/** Every other field, and what it means when it is not set. The compiler asks for each that the schema gains. */
export const COPIED_FIELDS: Required<Omit<Spec<"Environment">, Remade>> = {
  terminationGracePeriod: 0,
  imagepullsecret: "",
  keeparchive: false,
  allowAccessToExternalNetwork: false,
  allowedFunctionsPerContainer: "single",
};
