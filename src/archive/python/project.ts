/** A pyproject.toml: what it depends on, and where uv or Poetry would find each dependency. */
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import ignore from "ignore";
import * as z from "zod";
import { UserError } from "../../base/user-error";
import type { Reading } from "../reading";
import { ancestorsOf, pathFrom } from "../text";
import { poetryDependencies, poetryRequirements } from "./poetry";
import { normalize, parseRequirement, type Requirement } from "./requirement";
import { readToml } from "./toml";

const [text, texts] = [z.string().optional(), z.array(z.string())];
const uvSource = z.object({
  workspace: z.boolean().optional(),
  path: text,
  url: text,
  git: text,
  rev: text,
  tag: text,
  branch: text,
});
const indexes = z.array(z.object({ url: text })).optional();
const schema = z.object({
  project: z
    .object({
      name: text,
      dependencies: texts.optional(),
      dynamic: texts.optional(),
      "optional-dependencies": z.record(z.string(), texts).optional(),
    })
    .optional(),
  tool: z
    .object({
      uv: z
        .object({
          sources: z.record(z.string(), z.union([uvSource, z.array(uvSource)])).optional(),
          workspace: z.object({ members: texts.optional() }).optional(),
          index: indexes,
        })
        .optional(),
      poetry: z.object({ name: text, dependencies: poetryDependencies.optional(), source: indexes }).optional(),
    })
    .optional(),
});

export class PythonProject {
  readonly name: string;
  /** The uv workspace's root, or else this project. */
  readonly root: PythonProject;

  constructor(
    readonly file: string,
    private readonly reading: Reading,
    private readonly data = readToml(file, schema, reading),
  ) {
    if (!data) throw new UserError(`${file} does not exist. Put that code in the package with add.`);
    this.name = normalize(data.project?.name ?? data.tool?.poetry?.name ?? path.basename(this.directory));
    this.root = (!data.tool?.uv?.workspace && this.findWorkspace()) || this;
  }

  get directory(): string {
    return path.dirname(this.file);
  }

  /** The URLs of package indexes that it names. */
  get indexes(): string[] {
    const tools = [this.data?.tool, this.root.data?.tool];
    return [
      ...new Set(
        tools
          .flatMap((tool) => [...(tool?.uv?.index ?? []), ...(tool?.poetry?.source ?? [])])
          .flatMap(({ url }) => url ?? []),
      ),
    ];
  }

  requirements(extras: readonly string[] = []): Requirement[] {
    const { project, tool } = this.data!;
    const ofPoetry = poetryRequirements(tool?.poetry?.dependencies ?? {}, this.directory);
    if (!project?.dependencies && tool?.poetry) return ofPoetry;
    if (project?.dynamic?.includes("dependencies")) {
      throw new UserError(
        `${this.file} has dynamic dependencies. List them there, or in a requirements.txt beside it.`,
      );
    }
    const optional = extras.flatMap((extra) => project?.["optional-dependencies"]?.[extra] ?? []);
    return [...(project?.dependencies ?? []), ...optional].map((line) => {
      const requirement = parseRequirement(line);
      if (!requirement)
        throw new UserError(`${this.file} has the dependency "${line}", which pip cannot read. Correct it.`);
      const diskPath = ofPoetry.find(({ name }) => name === requirement.name)?.diskPath;
      return this.located({ ...requirement, diskPath });
    });
  }

  private located(requirement: Requirement): Requirement {
    const { name, url } = requirement;
    if (url?.startsWith("file:///")) return { ...requirement, diskPath: fileURLToPath(url) };
    if (url && /^(file:)?\./.test(url))
      return { ...requirement, diskPath: path.resolve(this.directory, url.replace(/^file:/, "")) };
    for (const project of [this, this.root]) {
      const [, sources] =
        Object.entries(project.data?.tool?.uv?.sources ?? {}).find(([key]) => normalize(key) === name) ?? [];
      const [source] = [sources ?? []].flat();
      if (!source) continue;
      if (source.workspace) return { ...requirement, diskPath: this.root.member(name) };
      if (source.path) return { ...requirement, diskPath: path.resolve(project.directory, source.path) };
      const revision = source.rev ?? source.tag ?? source.branch;
      return { ...requirement, url: source.git ? `git+${source.git}${revision ? `@${revision}` : ""}` : source.url };
    }
    return requirement;
  }

  private findWorkspace(): PythonProject | undefined {
    for (const folder of ancestorsOf(this.directory).slice(1)) {
      const file = path.join(folder, "pyproject.toml");
      const data = fs.existsSync(file) ? readToml(file, schema, this.reading) : undefined;
      const root = data?.tool?.uv?.workspace && new PythonProject(file, this.reading, data);
      if (root) return root.memberFolders().includes(this.directory) ? root : undefined;
    }
    return undefined;
  }

  private memberFolders(): string[] {
    const expand = (folders: string[], segment: string): string[] =>
      folders.flatMap((folder) => {
        if (!/[*?[]/.test(segment)) return path.join(folder, segment);
        const rules = ignore().add(segment);
        const entries = fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : [];
        return entries
          .filter((entry) => entry.isDirectory() && rules.ignores(entry.name))
          .map(({ name }) => path.join(folder, name));
      });
    const patterns = this.data?.tool?.uv?.workspace?.members ?? [];
    return [this.directory, ...patterns.flatMap((pattern) => pattern.split("/").reduce(expand, [this.directory]))];
  }

  private member(name: string): string {
    const isIt = (folder: string): boolean =>
      normalize(readToml(path.join(folder, "pyproject.toml"), schema, this.reading)?.project?.name ?? "") === name;
    const folder = this.memberFolders().find(isIt);
    if (folder) return folder;
    throw new UserError(
      `The workspace of ${pathFrom(this.reading.base, this.file)} has no member "${name}". Correct its members.`,
    );
  }
}
