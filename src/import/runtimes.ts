/** Which `Runtime` an Environment's images are. They are never changed. */
import { Runtime } from "../../constructs";
import type { Spec } from "../fission/kinds";
import { compact, Member } from "./model";

const OFFICIAL = Object.entries(Runtime) as [string, Runtime][];

/** An image's name without its registry, its tag and a language's version. */
const familyOf = (image: string): string => image.replace(/^.*\/|[:@].*/g, "").replace(/-[\d.]+$/, "");

export function runtimeOf({ runtime, builder }: Spec<"Environment">): {
  readonly value: Runtime;
  readonly member: Member;
} {
  const [image, builderImage] = [runtime?.image ?? "", builder?.image];
  const exact = OFFICIAL.find(
    ([, each]) => each.image === image && (!builderImage || builderImage === each.builderImage),
  );
  if (exact) return { value: exact[1], member: new Member("Runtime", exact[0]) };
  const [name, basedOn] = OFFICIAL.find(([, each]) => familyOf(each.image) === familyOf(image)) ?? [];
  const options = compact({ image, builderImage, basedOn: name && new Member("Runtime", name) });
  return {
    value: Runtime.custom({ image, builderImage, basedOn }),
    member: new Member("Runtime", "custom", [options]),
  };
}
