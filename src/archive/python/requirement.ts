/** One dependency, as PEP 508 writes it. */
import { createRequire } from "node:module";
import type * as Pep440 from "@renovatebot/pep440";
import type { Conventions } from "../../fission/code/languages";
import { type Reading, some } from "../reading";

export interface Requirement {
  /** Normalized. */
  readonly name: string;
  readonly extras: readonly string[];
  /** As in `>=1,<2`. Empty for any. */
  readonly versions: string;
  readonly url?: string;
  /** A folder or a wheel on this machine. */
  readonly diskPath?: string;
  readonly marker?: string;
}

const FORM = /^([a-z\d][\w.-]*)\s*(?:\[([^\]]*)\])?\s*(?:@\s*(\S+?)(?=\s|$)|\(?([<>=!~][^;)]*)\)?)?\s*(?:;\s*(.+))?$/i;

export function normalize(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}

export function parseRequirement(text: string): Requirement | undefined {
  const [, name, extras = "", url, versions = "", marker] = FORM.exec(text.trim()) ?? [];
  if (name === undefined) return undefined;
  return {
    name: normalize(name),
    extras: extras.match(/[\w.-]+/g) ?? [],
    versions: versions.replace(/\s/g, ""),
    url,
    marker,
  };
}

export function formatRequirement({ name, extras, versions, url, marker }: Requirement): string {
  const what = `${name}${extras.length > 0 ? `[${extras.join(",")}]` : ""}${url ? ` @ ${url}` : versions}`;
  // One line each, whatever a TOML string held.
  return (marker ? `${what} ; ${marker}` : what).replace(/\s+/g, " ");
}

/** Warns of requirements that the official images will not meet. */
export function noteUnmet(
  requirements: readonly Requirement[],
  { imageVersions = {} }: Conventions,
  { notify }: Reading,
): void {
  const overridden = requirements.flatMap(({ name, versions }) => {
    if (!versions || !Object.hasOwn(imageVersions, name)) return [];
    // Loaded here, so that other apps do not pay for it.
    const { satisfies, validRange } = createRequire(__filename)("@renovatebot/pep440") as typeof Pep440;
    const running = imageVersions[name]!;
    return validRange(versions) && !satisfies(running, versions) ? `${name} ${running} in place of ${versions}` : [];
  });
  if (overridden.length > 0) {
    const message = `Python loads the image's own copies first, so the code gets ${some([...new Set(overridden)])}. Ask for those versions, or use an image of your own.`;
    notify("overridden-pin", message);
  }
  const cloned = requirements.filter(({ url }) => url?.startsWith("git+")).map(({ name }) => name);
  if (cloned.length > 0) {
    notify(
      "not-installed",
      `Fission's builder has no git to fetch ${some(cloned)} with. Use the URL of an archive, or a wheel in the package.`,
    );
  }
}
