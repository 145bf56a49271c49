/** The moment at which CDKTF makes a stack's configuration. It has no hook for that, so `toTerraform` is wrapped. */
import type { TerraformConfig } from "../contracts/terraform-config";
import { resolve } from "./expression";
import type { TerraformStack } from "./framework";

type Edit = (config: TerraformConfig) => void;
type Json = Record<string, unknown>;

const edits = new WeakMap<TerraformStack, Edit[]>();

/** Set for that moment, in which no construct changes. */
let writing: { readonly stack: TerraformStack; readonly own: Json | undefined } | undefined;

/** The sections that the library's blocks write to. */
const SECTIONS = ["resource", "data", "moved", "import", "removed"];

/** Lists join, as in CDKTF. */
function mergeInto(target: Json, source: Json): void {
  for (const [key, value] of Object.entries(source)) {
    const present = target[key];
    if (Array.isArray(present)) present.push(...(value as unknown[]));
    else if (present) mergeInto(present as Json, value as Json);
    else target[key] = value;
  }
}

/**
 * Has `edit` see the stack's whole configuration once its tokens are resolved, which is when all references show.
 * A later edit runs first, so the first one sees the result.
 */
export function editConfig(stack: TerraformStack, edit: Edit): void {
  if (!edits.has(stack)) {
    const original = stack.toTerraform.bind(stack) as () => TerraformConfig;
    stack.toTerraform = (): TerraformConfig => {
      // The stack's own overrides must find the blocks that they reach into.
      const { rawOverrides } = stack as unknown as { rawOverrides: Json };
      const own = SECTIONS.some((section) => section in rawOverrides) ? undefined : {};
      writing = { stack, own };
      try {
        const config = original();
        mergeInto(config as Json, own ?? {});
        for (const each of edits.get(stack)!) each(config);
        return config;
      } finally {
        writing = undefined;
      }
    };
  }
  edits.set(stack, [edit, ...(edits.get(stack) ?? [])]);
}

/**
 * Returns what a block's `toTerraform` is to give CDKTF for `fragment`. That would resolve each key and string of it
 * twice, a sixth of a synth, so where it can the fragment goes straight into the result.
 */
export function handOn(stack: TerraformStack, fragment: object): object {
  if (writing?.stack !== stack || !writing.own) return fragment;
  mergeInto(writing.own, resolve(stack, fragment) as Json);
  return {};
}

/** `compute`, which runs only once while a configuration is made. At any other time a construct may still change. */
export function onceInSynth<T>(compute: () => T): () => T {
  let last: { readonly during: object; readonly value: T } | undefined;
  return () => {
    if (!writing) return compute();
    if (last?.during !== writing) last = { during: writing, value: compute() };
    return last.value;
  };
}
