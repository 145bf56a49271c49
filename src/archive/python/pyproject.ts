/** A pyproject.toml: what it depends on, and where uv or Poetry would find each dependency. */
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type * as Globbing from "tinyglobby";
import { UserError } from "../../base/user-error";
import type { Reading } from "../reading";
import { ancestorsOf } from "../text";
import type { Declaration, Index } from "./declaration";
import type { Lock } from "./locks/lock";
import { readPoetryLock } from "./locks/poetry";
import { readUvLock } from "./locks/uv";
import { holds, type Pod } from "./markers";
import { listedUnder, poetryRequirements } from "./poetry";
import { type PyprojectData, pyprojectSchema, type UvSource } from "./pyproject-schema";
import { indexAt, normalize, parseRequirement, type Requirement, type Source } from "./requirement";
import { readToml } from "../data-files";

export const PYPROJECT = "pyproject.toml";

export function pathsMatching(directory: string, patterns: readonly string[], options: object = {}): string[] {
  // Loaded here, so that other apps do not pay for it.
  const { globSync } = createRequire(__filename)("tinyglobby") as typeof Globbing;
  const found = globSync(patterns, { cwd: directory, expandDirectories: false, onlyFiles: false, ...options });
  return found.map((each) => each.replace(/\/$/, "")).sort();
}

export class Pyproject implements Declaration {
  /** Undefined if there is no such file. */
  static read(file: string, reading: Reading): Pyproject | undefined {
    const data = readToml(file, pyprojectSchema, reading);
    return data && new Pyproject(file, data, reading);
  }

  readonly name: string;
  readonly directory: string;
  private foundRoot?: Pyproject;
  private foundMembers?: readonly string[];

  private constructor(
    readonly file: string,
    readonly data: PyprojectData,
    private readonly reading: Reading,
  ) {
    this.directory = path.dirname(file);
    this.name = normalize(data.project?.name ?? data.tool?.poetry?.name ?? path.basename(this.directory));
  }

  /** False for a file that only holds the settings of tools. */
  get isProject(): boolean {
    return (this.data.project ?? this.data.tool?.poetry) !== undefined;
  }

  /** Only its build backend knows them. */
  get hasDynamicDependencies(): boolean {
    return !this.data.tool?.poetry && this.data.project?.dynamic?.includes("dependencies") === true;
  }

  get indexes(): Index[] {
    const named = [this, this.root].flatMap(({ data: { tool } }) => [
      tool?.uv?.index ?? [],
      tool?.poetry?.source ?? [],
    ]);
    return named.flat().flatMap(({ name, url }) => (url && indexAt(url) ? { name, url } : []));
  }

  requirements(pod: Pod, extras: readonly string[] = []): Requirement[] {
    return ["", ...extras]
      .flatMap((extra) => this.listed(pod, extra))
      .map((each) =>
        each.name === this.name ? { ...each, source: { type: "path", diskPath: this.directory } } : each,
      );
  }

  overrides(pod: Pod): Requirement[] {
    return this.root.parsed(this.root.data.tool?.uv?.["override-dependencies"], pod);
  }

  constraints(pod: Pod): Requirement[] {
    return this.root.parsed(this.root.data.tool?.uv?.["constraint-dependencies"], pod);
  }

  isOverruled(name: string): boolean {
    const { "override-dependencies": replaced = [], "exclude-dependencies": dropped = [] } = {
      ...this.root.data.tool?.uv,
    };
    return [...replaced, ...dropped].some((line) => parseRequirement(line)?.name === name);
  }

  lock(): Lock | undefined {
    const readers = [
      () => readUvLock(path.join(this.root.directory, "uv.lock"), this.name, this.reading),
      () => readPoetryLock(path.join(this.directory, "poetry.lock"), (pod) => this.requirements(pod), this.reading),
    ];
    // With both files, uv's is probably the newer, unless the dependencies are written in Poetry's way.
    const [first, second] = this.data.tool?.poetry?.dependencies ? readers.reverse() : readers;
    return first!() ?? second!();
  }

  /** The uv workspace's root, or else this project. */
  private get root(): Pyproject {
    return (this.foundRoot ??= (!this.data.tool?.uv?.workspace && this.findWorkspace()) || this);
  }

  /** What `extra` adds, or with none the plain dependencies. */
  private listed(pod: Pod, extra: string): Requirement[] {
    const { project, tool } = this.data;
    const { dependencies: table = {}, extras, source: indexes } = tool?.poetry ?? {};
    const context = { pod, directory: this.directory, indexes, extra };
    const lines = extra ? listedUnder(project?.["optional-dependencies"], extra) : project?.dependencies;
    if (tool?.poetry && !project?.dependencies && !lines?.length)
      return poetryRequirements(table, { ...context, wanted: listedUnder(extras, extra).map(normalize) });
    if (this.hasDynamicDependencies) {
      throw new UserError(
        `${this.file} has dynamic dependencies. Lock them, or list them there or in a requirements.txt beside it.`,
      );
    }
    // Beside `project`, Poetry's table says where each comes from.
    const enriching = poetryRequirements(table, { ...context, wanted: Object.keys(table).map(normalize) });
    return this.parsed(lines, pod, extra).map((each) => ({
      ...each,
      source: enriching.find(({ name }) => name === each.name)?.source ?? each.source,
    }));
  }

  private parsed(lines: readonly string[] | undefined, pod: Pod, extra: string = ""): Requirement[] {
    return (lines ?? []).flatMap((line) => {
      const requirement = parseRequirement(line, this.directory);
      if (!requirement)
        throw new UserError(`${this.file} has the dependency "${line}", which pip cannot read. Correct it.`);
      if (!holds(requirement.marker, pod, extra)) return [];
      return { ...requirement, source: this.uvSourceOf(requirement.name, pod, extra) ?? requirement.source };
    });
  }

  private uvSourceOf(name: string, pod: Pod, extra: string): Source | undefined {
    const applies = (source: UvSource): boolean =>
      holds(source.marker, pod) && !source.group && normalize(source.extra ?? extra) === extra;
    for (const { data, directory } of [this, this.root]) {
      const [, sources] = Object.entries(data.tool?.uv?.sources ?? {}).find(([key]) => normalize(key) === name) ?? [];
      if (!sources) continue;
      const { workspace, path: local, git, url, index, subdirectory, ...at } = [sources].flat().find(applies) ?? {};
      if (workspace) return { type: "path", diskPath: this.root.member(name) };
      if (local) return { type: "path", diskPath: path.resolve(directory, local) };
      if (git) return { type: "git", url: git, revision: at.rev ?? at.tag ?? at.branch, subdirectory };
      if (url) return { type: "url", url, subdirectory };
      return index ? indexAt(this.indexes.find((each) => each.name === index)?.url) : undefined;
    }
    return undefined;
  }

  private findWorkspace(): Pyproject | undefined {
    for (const folder of ancestorsOf(this.directory).slice(1)) {
      const file = path.join(folder, PYPROJECT);
      const above = fs.existsSync(file) ? Pyproject.read(file, this.reading) : undefined;
      if (above?.data.tool?.uv?.workspace) return above.members.includes(this.directory) ? above : undefined;
    }
    return undefined;
  }

  private get members(): readonly string[] {
    const { members = [], exclude = [] } = this.data.tool?.uv?.workspace ?? {};
    const foldersOf = (patterns: string[]): string[] =>
      pathsMatching(this.directory, patterns, { onlyDirectories: true }).map((each) => path.join(this.directory, each));
    if (this.foundMembers) return this.foundMembers;
    const excluded = foldersOf(exclude);
    return (this.foundMembers = [this.directory, ...foldersOf(members).filter((each) => !excluded.includes(each))]);
  }

  private member(name: string): string {
    const folder = this.members.find((each) => Pyproject.read(path.join(each, PYPROJECT), this.reading)?.name === name);
    if (folder) return folder;
    throw new UserError(`The workspace of ${this.file} has no member "${name}". Correct its members.`);
  }
}
