/** All that a project needs in its pods: what its lock says, or without one what it and its local projects declare. */
import fs from "node:fs";
import path from "node:path";
import { UserError } from "../../base/user-error";
import type { Reading } from "../reading";
import { pathFrom } from "../text";
import type { Declaration } from "./declaration";
import { type Lock, StaleLock } from "./locks/lock";
import { forAll, type Pod } from "./markers";
import { PYPROJECT, Pyproject } from "./pyproject";
import { accepts, pinOf, type Requirement } from "./requirement";

export interface Needs {
  /** If so, `requirements` are the whole set. */
  readonly isLocked: boolean;
  readonly requirements: readonly Requirement[];
  readonly constraints: readonly Requirement[];
  readonly overrides: readonly Requirement[];
}

const isFromIndex = ({ source }: Requirement): boolean => !source || ["index", "files"].includes(source.type);

/** The folder of a project on this machine. Undefined for an archive, and for all that comes from elsewhere. */
export function folderOf({ name, source }: Requirement): string | undefined {
  if (source?.type !== "path") return undefined;
  const stats = fs.statSync(source.diskPath, { throwIfNoEntry: false });
  if (!stats) throw new UserError(`${name} comes from ${source.diskPath}, which does not exist.`);
  return stats.isDirectory() ? path.join(source.diskPath, source.subdirectory ?? ".") : undefined;
}

export class NeedsFinder {
  private readonly locals = new Map<string, Pyproject | undefined>();

  constructor(
    private readonly project: Declaration,
    private readonly pods: readonly Pod[],
    private readonly reading: Reading,
  ) {}

  /** Undefined unless `requirement` is a folder with a pyproject.toml. */
  localOf(requirement: Requirement): Pyproject | undefined {
    if (requirement.source?.type === "path") this.reading.watch(requirement.source.diskPath);
    const folder = folderOf(requirement);
    if (!folder) return undefined;
    if (!this.locals.has(folder)) this.locals.set(folder, Pyproject.read(path.join(folder, PYPROJECT), this.reading));
    return this.locals.get(folder);
  }

  find(lock: Lock | undefined): Needs {
    if (!lock) return this.declared();
    const pods = this.pods.filter((pod) => lock.suits(pod));
    try {
      if (pods.length === 0) throw new StaleLock(`Python ${this.pods[0]!.python} on Linux, which the image has`);
      const requirements = forAll(pods, (pod) => this.locked(lock, pod));
      return { isLocked: true, requirements, constraints: [], overrides: [] };
    } catch (error) {
      if (!(error instanceof StaleLock)) throw error;
      // As uv would go on: the lock's versions stay where they can.
      this.reading.notify(
        "no-lock-file",
        `${pathFrom(this.reading.base, lock.file)} does not cover ${error.message}, so the dependencies are resolved again and their hashes are not checked. Run \`${lock.command}\`.`,
      );
      return this.declared(lock);
    }
  }

  private locked(lock: Lock, pod: Pod): Requirement[] {
    const needed = lock.needed(pod).filter((each) => folderOf(each) !== this.project.directory);
    const locals = needed.flatMap((each) => this.localOf(each) ?? []);
    for (const declaration of [this.project, ...locals]) {
      if (declaration instanceof Pyproject && declaration.hasDynamicDependencies) continue;
      for (const asked of declaration.requirements(pod)) {
        if (this.project.isOverruled(asked.name) || folderOf(asked) === this.project.directory) continue;
        const found = needed.find(({ name }) => name === asked.name);
        const isMet =
          found &&
          accepts(asked.versions, pinOf(found) ?? "") &&
          (isFromIndex(asked) || !isFromIndex(found)) &&
          (!isFromIndex(found) || asked.extras.every((extra) => found.extras.includes(extra)));
        if (!isMet) throw new StaleLock(`${asked.name}${asked.versions}`);
      }
    }
    return needed.map((each) => ({ ...each, extras: [] }));
  }

  private declared(lock?: Lock): Needs {
    const { project, pods } = this;
    const keptOf = (pod: Pod): Requirement[] => {
      const asked = this.gathered(pod);
      const isKept = (locked: Requirement): boolean =>
        isFromIndex(locked) &&
        !project.isOverruled(locked.name) &&
        asked.every(
          (each) => each.name !== locked.name || (isFromIndex(each) && accepts(each.versions, pinOf(locked) ?? "")),
        );
      const kept = new Map((lock?.all(pod) ?? []).filter(isKept).map(({ name, versions }) => [name, versions]));
      return [...kept].map(([name, versions]) => ({ name, versions, extras: [] }));
    };
    return {
      isLocked: false,
      requirements: forAll(pods, (pod) => this.gathered(pod)),
      constraints: forAll(pods, (pod) => [...project.constraints(pod), ...keptOf(pod)]),
      overrides: forAll(pods, (pod) => project.overrides(pod)),
    };
  }

  /** What the project declares, and what each local project among that does. */
  private gathered(pod: Pod): Requirement[] {
    const overrides = this.project.overrides(pod);
    const ruled = (asked: Requirement): Requirement[] =>
      this.project.isOverruled(asked.name) ? overrides.filter(({ name }) => name === asked.name) : [asked];
    const found = this.project.requirements(pod).flatMap(ruled);
    const seen = new Set<string>();
    for (const requirement of found) {
      const local = this.localOf(requirement);
      const key = [local?.file, ...requirement.extras].join();
      if (!local || seen.has(key)) continue;
      seen.add(key);
      found.push(...local.requirements(pod, requirement.extras).flatMap(ruled));
    }
    // An index may have a stranger's package under the name of a local one.
    const placed = new Set(found.filter((each) => !isFromIndex(each)).map(({ name }) => name));
    return found.filter((each) =>
      isFromIndex(each) ? !placed.has(each.name) : folderOf(each) !== this.project.directory,
    );
  }
}
