/**
 * Optional fields, for the schemas of specs. The library takes its types from those, and the local cluster its CRDs.
 * In a field's `meta`, `since` is the first release that has it, and `optionalSince` the first that does without it.
 */
import * as z from "zod";

export const text = z.string().optional();
export const count = z.int().optional();
export const flag = z.boolean().optional();
export const texts = z.array(z.string()).optional();
export const textMap = z.record(z.string(), z.string()).optional();
