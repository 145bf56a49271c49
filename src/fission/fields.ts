/**
 * Optional fields, for the schemas of specs. The library takes its types from those, and the local cluster its CRDs.
 */
import * as z from "zod";
import type { Feature } from "./releases";

declare module "zod" {
  /** What a field's `meta` can say. */
  interface GlobalMeta {
    /** What a release must have to know the field. */
    since?: Feature;
    /** What a release must have to do without it. */
    optionalSince?: Feature;
    /** What a release must have to fill it in, and with what. */
    defaultSince?: readonly [Feature, unknown];
    /** It is a whole number, or a quantity as text. */
    isQuantity?: true;
    /** Code loads, or fails to, whatever it holds. A change of any other field of a spec is checked first. */
    loadsAlike?: true;
  }
}

export const text = z.string().optional();
export const count = z.int().optional();
export const flag = z.boolean().optional();
export const texts = z.array(z.string()).optional();
export const textMap = z.record(z.string(), z.string()).optional();

/** How a trigger, a destination or a workflow's task names a function. */
export const functionref = z.object({
  type: z.enum(["name", "function-weights"]),
  name: z.string(),
  functionweights: z.record(z.string(), z.int()).nullish(),
  alias: text.meta({ since: "versions" }),
  version: text.meta({ since: "versions" }),
});

export const retrySchema = z.object({ maxAttempts: count, backoffBase: text, backoffCap: text, jitter: flag });

export const loadsAlike = <Schema extends z.ZodType>(field: Schema): Schema =>
  field.meta({ ...field.meta(), loadsAlike: true });

/** Splits a spec by `loadsAlike`. A field that the schema lacks, as from a patch, may decide anything. */
export function loadSettingsOf<Spec extends object>(
  { shape }: z.ZodObject,
  spec: Spec,
): [deciding: Partial<Spec>, others: Partial<Spec>] {
  const decides = ([key]: [string, unknown]): boolean => !(shape[key] as z.ZodType | undefined)?.meta()?.loadsAlike;
  const entries = Object.entries(spec).filter(([, value]) => value !== undefined);
  const part = (wanted: boolean): Partial<Spec> =>
    Object.fromEntries(entries.filter((each) => decides(each) === wanted)) as Partial<Spec>;
  return [part(true), part(false)];
}
