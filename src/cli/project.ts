/** In a project's folder the commands take the namespace from its stacks, and a name as `deploy` prints it. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { messageOf, UserError } from "../base/user-error";
import { DESCRIPTION_FILE, type DescribedOwner, type StackDescription } from "../contracts/stack-description";
import { Owners } from "../deploy/owners";
import { readProjectSettings, synthesize } from "../deploy/synth";
import { warn, withProgress } from "./output";

export interface ProjectObject extends Pick<
  DescribedOwner,
  "kind" | "construct" | "name" | "namespace" | "fissionNamespace"
> {
  /** Its path within its stack. */
  readonly label: string;
}

function lastDescriptions(outdir: string): StackDescription[] {
  const stacks = path.join(outdir, "stacks");
  return (existsSync(stacks) ? readdirSync(stacks) : [])
    .map((name) => path.join(stacks, name, DESCRIPTION_FILE))
    .filter(existsSync)
    .map((file) => JSON.parse(readFileSync(file, "utf8")) as StackDescription);
}

/** As of the last synth. Without one, the app is run if `maySynthesize`. A project that is broken counts as none. */
export async function readProject(maySynthesize: boolean): Promise<ProjectObject[]> {
  const project = process.cwd();
  if (!existsSync(path.join(project, "cdktf.json"))) return [];
  try {
    const outdir = path.resolve(project, readProjectSettings(project).output);
    const isNamed = ({ owners = [] }: StackDescription): boolean => owners.some(({ name }) => name);
    if (maySynthesize && !lastDescriptions(outdir).some(isNamed)) {
      const options = { project, outdir, env: process.env, signal: new AbortController().signal, warn: () => {} };
      await withProgress("Synthesizing", () => synthesize(options));
    }
    return lastDescriptions(outdir)
      .filter(isNamed)
      .flatMap((description) => {
        const owners = new Owners(description);
        return description.owners.map((owner) => ({ ...owner, label: owners.label(owner.construct) }));
      });
  } catch (error) {
    warn(`This folder's project is left aside. ${messageOf(error).split("\n")[0]}`);
    return [];
  }
}

/** Undefined if the project has none by that name, label or path. A site's names its route too. */
export function findIn(objects: readonly ProjectObject[], given: string): ProjectObject | undefined {
  const keys = ["name", "construct", "label"] as const;
  const spellings = [given, `${given}/Route`];
  const found =
    keys.map((key) => objects.filter((each) => spellings.includes(each[key] ?? ""))).find(({ length }) => length > 0) ??
    [];
  if (new Set(found.map(({ namespace, name }) => `${namespace}/${name}`)).size <= 1) return found[0];
  throw new UserError(
    `"${given}" could be ${found.map(({ construct }) => construct).join(" or ")}. Name one of those.`,
  );
}
