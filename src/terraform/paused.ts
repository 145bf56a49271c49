/** Terraform does not know a paused trigger, so nothing else would notice that the stack no longer has it. */
import { TRIGGERS } from "../fission/triggers";
import type { PausedInput } from "../step-inputs";
import { digest, isDynamic } from "./expression";
import { ownAlias } from "./own-providers";
import { addStep, type Step } from "./provisioner";
import { perTarget, type Target } from "./target";

type Wanted = PausedInput["triggers"][number];

const objectsOf = perTarget((target) => {
  const objects: (() => Wanted & { isEnabled: boolean })[] = [];
  const describe = (): Step => {
    const all = objects.map((object) => object()).filter(({ namespace }) => namespace && !isDynamic(namespace));
    const triggers = all
      .filter(({ kind, isEnabled }) => isEnabled && kind in TRIGGERS)
      .map(({ kind, namespace, name }) => ({ kind, namespace, name }));
    const namespaces = [...new Set(all.map(({ namespace }) => namespace))];
    // A token would make every plan wait for what it refers to.
    const input = isDynamic(triggers) ? undefined : { stack: target.stack.node.id, namespaces, triggers };
    return {
      trigger: digest(input?.triggers.map((each) => JSON.stringify(each)).sort() ?? [], 16),
      input,
      whenUnable: "skip",
    };
  };
  addStep(target.stack, `paused-${ownAlias(target)}`, { name: "paused", target, describe });
  return objects;
});

/** `object` is asked at synth. One that is no trigger only names a namespace to look in. */
export function watchForPauses(target: Target, object: () => Wanted & { isEnabled: boolean }): void {
  objectsOf(target).push(object);
}
