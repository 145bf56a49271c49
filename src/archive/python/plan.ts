/** What a pyproject.toml or a Pipfile adds to a package: local projects' code, and what installs all the rest. */
import fs from "node:fs";
import path from "node:path";
import { UserError } from "../../base/user-error";
import { ADAPTER_FOLDER } from "../../fission/code/adapted-entrypoints";
import { BUILD_COMMANDS, builderScript } from "../adapters";
import type { Plan, Subject } from "../dependency-plan";
import { type ArchiveFile, overlaid, textFile } from "../files";
import { withoutCredentials } from "../programs";
import { type Reading, some } from "../reading";
import { pathFrom } from "../text";
import type { Declaration } from "./declaration";
import { findProject, type FoundProject } from "./find-project";
import { isInImage, noteOverridden } from "./image";
import { discovered, layoutOf, moduleOf, needsBackend } from "./layout";
import { filesAt, isPackaged, lifted, metadataOf, topOf } from "./local-projects";
import type { Lock } from "./locks/lock";
import { podsWith } from "./markers";
import { type Needs, NeedsFinder } from "./needs";
import { asRequirementsFile, OrderWriter } from "./order";
import { Pyproject } from "./pyproject";
import type { Requirement } from "./requirement";
import { REQUIREMENTS } from "./requirements";
import { installWithUv, uvErrandOf } from "./uv-install";

export const ORDER_FILE = `${ADAPTER_FOLDER}/install.json`;
export const CONSTRAINTS = `${ADAPTER_FOLDER}/constraints.txt`;

class Planner {
  private readonly project: Declaration;
  private readonly finder: NeedsFinder;
  private readonly python: string | undefined;
  /** The project's own modules, where only installing it would make them importable. */
  private readonly own: { readonly borrowed: ArchiveFile[]; readonly generated: ArchiveFile[] };

  constructor(
    private readonly found: FoundProject,
    private readonly subject: Subject,
    private readonly reading: Reading,
  ) {
    const { destination, platform } = subject.reader;
    this.project = found.project;
    this.python = (destination ?? platform)?.pythonVersion;
    this.finder = new NeedsFinder(this.project, podsWith(this.python), reading);
    this.own = this.ownModules();
  }

  plan(lock: Lock | undefined): Plan {
    const { reader, conventions } = this.subject;
    const needs = this.finder.find(lock);
    if (reader.isStock) {
      const direct = this.project instanceof Pyproject && this.project.hasDynamicDependencies ? [] : this.directNames();
      noteOverridden(
        needs.requirements.filter(({ name }) => direct.includes(name)),
        conventions,
        this.reading,
      );
    }
    const isCopied = (requirement: Requirement): boolean => {
      const local = this.finder.localOf(requirement);
      return local !== undefined && !needsBackend(local);
    };
    const rest = needs.requirements.filter((each) => !isCopied(each));
    const installs = rest.length > 0 && this.installs(rest);
    const locals = (requirements: readonly Requirement[]): Pyproject[] => [
      ...new Set(requirements.flatMap((each) => this.finder.localOf(each) ?? [])),
    ];
    const copies = locals(needs.requirements.filter((each) => !installs || isCopied(each))).map((each) =>
      this.copyOf(each),
    );
    const installing = installs ? this.installing({ ...needs, requirements: rest }) : {};

    const present = new Set([...this.subject.paths, ...this.own.generated.map((file) => file.path)]);
    const isAbsent = (file: ArchiveFile): boolean => !present.has(file.path);
    return {
      ...installing,
      borrowed: [
        ...copies.flatMap(({ modules }) => modules),
        ...this.own.borrowed,
        ...(installing.borrowed ?? []),
      ].filter(isAbsent),
      borrowedAtFirst: this.borrowedAtFirst(locals(needs.requirements)),
      generated: [
        ...copies.flatMap(({ metadata }) => metadata).filter(isAbsent),
        ...this.own.generated,
        ...(installing.generated ?? []),
      ],
    };
  }

  private directNames(): string[] {
    return this.project.requirements(podsWith(this.python)[0]!).map(({ name }) => name);
  }

  private ownModules(): Planner["own"] {
    const { project, subject, reading } = this;
    if (!(project instanceof Pyproject)) return { borrowed: [], generated: [] };
    const { source, content, paths } = subject;
    const isAbsent = (file: ArchiveFile): boolean => !paths.includes(file.path);
    if (!this.found.isAbove) {
      const moved = lifted(project, content.files);
      const metadata = isPackaged(project) ? metadataOf(project, [...moved, ...content.files], reading) : [];
      return { borrowed: [], generated: [...moved, ...metadata].filter(isAbsent) };
    }
    if (!isPackaged(project) || source.kind !== "directory") return { borrowed: [], generated: [] };
    // What the user has left out of the directory stays out.
    const chosen = new Set(content.files.map((file) => "diskPath" in file && file.diskPath));
    const directory = fs.realpathSync(path.resolve(reading.base, source.path));
    const isAllowed = (file: ArchiveFile): boolean =>
      "diskPath" in file && (chosen.has(file.diskPath) || pathFrom(directory, file.diskPath).startsWith("../"));
    const layout = layoutOf(project);
    for (const { from } of layout) reading.watch(path.resolve(project.directory, from));
    const borrowed = filesAt(project, layout).filter(isAllowed);
    return { borrowed, generated: metadataOf(project, borrowed, reading) };
  }

  private copyOf(local: Pyproject): { modules: ArchiveFile[]; metadata: ArchiveFile[] } {
    const modules = filesAt(local, layoutOf(local));
    if (modules.length > 0) return { modules, metadata: metadataOf(local, modules, this.reading) };
    if (!isPackaged(local)) return { modules, metadata: [] };
    throw new UserError(`${local.file} has no module beside it or under src. Put its code in the package with add.`);
  }

  /** Whole modules as the backends discover them, unless the package has one of that name. */
  private borrowedAtFirst(locals: readonly Pyproject[]): ArchiveFile[] {
    if (this.found.isAbove || !(this.project instanceof Pyproject)) return [];
    const tops = new Set([...this.subject.paths, ...this.own.generated.map((file) => file.path)].map(topOf));
    return locals.flatMap((local) =>
      filesAt(
        local,
        discovered(local).filter(({ to }) => !tops.has(to)),
      ),
    );
  }

  private installs(requirements: readonly Requirement[]): boolean {
    const { reader, conventions, paths } = this.subject;
    const tops = [...new Set(paths.map((file) => topOf(file).toLowerCase()))];
    const isVendored = ({ name }: Requirement): boolean =>
      tops.some(
        (top) => [moduleOf(name), `${moduleOf(name)}.py`].includes(top) || top.startsWith(`${moduleOf(name)}-`),
      );
    const lacking = requirements.filter((each) => !isInImage(each, conventions) && !isVendored(each));
    if (reader.build !== undefined) return reader.build;
    if (lacking.length === 0) return false;
    if (reader.destination || (reader.isStock && reader.offersBuilder)) return true;
    this.reading.notify(
      "not-installed",
      `${path.basename(this.project.file)} needs ${some([...new Set(lacking.map(({ name }) => name))])}. Set build: true if the Environment's builder is to install that, installAtSynth if this machine is, or build: false if the image has it.`,
    );
    return false;
  }

  private installing(needs: Needs): Plan {
    const { project, reading, python } = this;
    const { destination, isStock } = this.subject.reader;
    const isGathered = (each: Requirement): boolean => this.finder.localOf(each)?.isProject === true;
    const { order, supplies, projects } = new OrderWriter(needs, {
      python,
      hasGit: !isStock && !destination,
      isGathered,
    });
    if (destination) {
      const { inputs, ...errand } = uvErrandOf(order, project.indexes);
      const whole = {
        ...errand,
        inputs: overlaid(inputs, [...supplies, ...projects]),
        requirements: needs.requirements,
      };
      return { borrowed: projects, installed: installWithUv(whole, destination, reading) };
    }

    const text = `${JSON.stringify(order, null, 1)}\n`;
    if (withoutCredentials(text) !== text) {
      const message = `A URL among the dependencies of ${path.basename(project.file)} holds credentials, which anyone who can read Packages can read. Set installAtSynth: true, which leaves them out.`;
      reading.notify("credentials-in-package", message);
    }
    if (!needs.isLocked && project.indexes.length > 0) {
      const hosts = [...new Set(project.indexes.map(({ url }) => URL.parse(url)?.host ?? "a folder"))];
      const message = `Without a lock, pip takes from ${some(hosts)} only what names that index. Lock the project, or set PIP_EXTRA_INDEX_URL in the Environment's builderEnv.`;
      reading.notify("no-lock-file", message);
    }
    const lists = isStock
      ? [builderScript("install.py"), textFile(ORDER_FILE, text)]
      : [
          textFile(REQUIREMENTS, asRequirementsFile(order, CONSTRAINTS)),
          textFile(CONSTRAINTS, order.constraints.join("\n")),
        ];
    const buildCommand = isStock ? BUILD_COMMANDS.python : undefined;
    return { installs: true, buildCommand, borrowed: projects, generated: [...supplies, ...lists] };
  }
}

export function planProject(subject: Subject, reading: Reading): Plan {
  const { build, destination } = subject.reader;
  const attempt = <T>(isBinding: boolean, work: () => T): T | undefined => {
    try {
      return work();
    } catch (error) {
      if (isBinding || !(error instanceof UserError)) throw error;
      reading.notify("not-installed", `No dependency is installed: ${error.message}`);
      return undefined;
    }
  };
  // Unless it is locked or an install is asked for, the code may run well without what a file beside it lists.
  const isAskedFor = Boolean(build ?? destination);
  const found = attempt(isAskedFor, () => findProject(subject, reading));
  if (!found) return {};
  const lock = attempt(build !== false, () => found.project.lock());
  return attempt(lock ? build !== false : isAskedFor, () => new Planner(found, subject, reading).plan(lock)) ?? {};
}
