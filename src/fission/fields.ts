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
  }
}

export const text = z.string().optional();
export const count = z.int().optional();
export const flag = z.boolean().optional();
export const texts = z.array(z.string()).optional();
export const textMap = z.record(z.string(), z.string()).optional();
