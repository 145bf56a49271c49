/** The parts of a pyproject.toml that decide what is installed. */
import * as z from "zod";
import { poetryDependencies } from "./poetry";

const [text, flag] = [z.string().optional(), z.boolean().optional()];
const texts = z.array(z.string()).optional();
const table = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodOptional<z.ZodObject<Shape>> =>
  z.object(shape).optional();
const named = <Value extends z.ZodType>(value: Value): z.ZodOptional<z.ZodRecord<z.ZodString, Value>> =>
  z.record(z.string(), value).optional();
const present = z.unknown().optional();
const indexes = z.array(z.object({ name: text, url: text })).optional();

const uvSource = z.object({
  ...{ workspace: present, path: text, url: text, index: text, subdirectory: text },
  ...{ git: text, rev: text, tag: text, branch: text, marker: text, extra: text, group: text },
});
const hatchFiles = {
  ...{ packages: texts, "only-include": texts, include: texts, "force-include": named(z.string()) },
  sources: z.union([z.array(z.string()), z.record(z.string(), z.string())]).optional(),
  hooks: named(z.unknown()),
};

export const pyprojectSchema = z.object({
  "build-system": table({ "build-backend": text }),
  project: table({
    ...{ name: text, version: text, dynamic: texts, dependencies: texts },
    "optional-dependencies": named(z.array(z.string())),
    scripts: named(z.string()),
    "entry-points": named(z.record(z.string(), z.string())),
  }),
  tool: table({
    uv: table({
      sources: named(z.union([uvSource, z.array(uvSource)])),
      workspace: table({ members: texts, exclude: texts }),
      index: indexes,
      package: flag,
      ...{ "override-dependencies": texts, "constraint-dependencies": texts, "exclude-dependencies": texts },
      "build-backend": table({
        "module-root": text,
        "module-name": z.union([z.string(), z.array(z.string())]).optional(),
      }),
    }),
    poetry: table({
      ...{ name: text, version: text, "package-mode": flag, build: present },
      dependencies: poetryDependencies.optional(),
      extras: named(z.array(z.string())),
      source: indexes,
      packages: z.array(z.object({ include: z.string(), from: text, to: text })).optional(),
      plugins: named(z.record(z.string(), z.string())),
    }),
    hatch: table({
      version: table({ path: text }),
      build: table({ ...hatchFiles, targets: table({ wheel: table(hatchFiles) }) }),
    }),
    setuptools: table({
      "package-dir": named(z.string()),
      packages: z.union([z.array(z.string()), z.object({ find: table({ where: texts, include: texts }) })]).optional(),
      "py-modules": texts,
      "ext-modules": present,
    }),
    flit: table({ module: table({ name: text }) }),
    pdm: table({ build: table({ "package-dir": text, includes: texts, "run-setuptools": flag }) }),
  }),
});

export type PyprojectData = z.infer<typeof pyprojectSchema>;
export type UvSource = z.infer<typeof uvSource>;
