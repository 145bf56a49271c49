/** What Fission's Python images have of their own. */
import type { Conventions } from "../../fission/code/languages";
import { SERVER_MODULES } from "../../fission/code/python-modules";
import { type Reading, some } from "../reading";
import { moduleOf } from "./layout";
import { accepts, type Requirement } from "./requirement";

/** Whether the image has it as it is asked for. */
export function isInImage({ name, extras, versions, source }: Requirement, conventions: Conventions): boolean {
  const { imageVersions = {}, imageModules = [] } = conventions;
  if (extras.length > 0 || (source && source.type !== "index")) return false;
  if (Object.hasOwn(imageVersions, name))
    return accepts(versions, imageVersions[name]!) || SERVER_MODULES.includes(name);
  return imageModules.includes(moduleOf(name)) && !versions;
}

export function noteOverridden(
  requirements: readonly Requirement[],
  { imageVersions = {} }: Conventions,
  { notify }: Reading,
): void {
  const overridden = requirements.flatMap(({ name, versions }) => {
    const running = SERVER_MODULES.includes(name) ? imageVersions[name] : undefined;
    return running && !accepts(versions, running) ? `${name} ${running} in place of ${versions}` : [];
  });
  if (overridden.length === 0) return;
  notify(
    "overridden-pin",
    `The runtime's server has its own copies loaded, so the code gets ${some([...new Set(overridden)])}. Ask for those versions, or use an image of your own.`,
  );
}
