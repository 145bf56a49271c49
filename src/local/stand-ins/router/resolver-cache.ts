import type { Stored } from "../../../cluster/api/objects";
import { keyOf } from "../../control-plane/objects";

type Fn = Stored<"Function">;

const EXPIRY_MS = 60_000;

/** Before 1.25 the router remembers the Functions of each version of a trigger, and forgets one entry for a change. */
export class ResolverCache {
  private readonly entries = new Map<string, { readonly functions: readonly Fn[]; readonly at: number }>();

  /** The copies that the router routes to, given the Functions as they are now. */
  resolve({ metadata }: Stored<"HTTPTrigger">, functions: readonly Fn[]): readonly Fn[] {
    for (const [key, { at }] of this.entries) if (Date.now() - at > EXPIRY_MS) this.entries.delete(key);
    const key = `${metadata.uid}/${metadata.resourceVersion}`;
    if (!this.entries.has(key)) this.entries.set(key, { functions, at: Date.now() });
    return this.entries.get(key)!.functions;
  }

  forgetOneOf({ metadata }: Fn): void {
    const isEarlier = (fn: Fn): boolean =>
      keyOf(fn.metadata) === keyOf(metadata) && fn.metadata.resourceVersion !== metadata.resourceVersion;
    const [key = ""] = [...this.entries].find(([, { functions }]) => functions.some(isEarlier)) ?? [];
    this.entries.delete(key);
  }
}
