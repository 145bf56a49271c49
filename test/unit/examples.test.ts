import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { copyExample, EXAMPLE_NAMES, REPOSITORY } from "../examples/folders";
import { cleanEnv, start, succeed } from "../support/terraform";

const HEADER = `# Each example's Terraform addresses and Kubernetes objects. A * stands for the generated end of a name.
# These are public API: changing one replaces users' resources.
# To accept a change: npx vitest run test/unit/examples.test.ts --update`;

/** Every stack has these, and they stand for no object of the user's. */
const BOOKKEEPING = /^[a-z\d-]+-fission(-|$)/;

const read = (...parts: string[]): string => fs.readFileSync(path.join(REPOSITORY, ...parts), "utf8");

/** A name as it is, or for a `join` expression the literals that it starts with. */
function fixedStart(name: string): string {
  if (!name.includes("${")) return name;
  const literals = /^\$\{join\("", \[((?:"[^"$]*", )+)/.exec(name)?.[1];
  if (!literals) throw new Error(`This name has no fixed start: ${name}`);
  return `${literals.replace(/[", ]/g, "")}*`;
}

function describeBlock(address: string, block: any): string {
  const metadata = block.manifest?.metadata ?? block.metadata;
  if (!metadata || address.startsWith("data.")) return address;
  const kind = block.manifest?.kind ?? /^kubernetes_(\w+)_v1/.exec(address)?.[1];
  const name = fixedStart(metadata.name ?? metadata.generate_name);
  return `${address.padEnd(63)} ${kind} ${metadata.namespace ?? "default"}/${name}`;
}

async function describeExample(name: string): Promise<string> {
  const directory = copyExample(name);
  const { app } = JSON.parse(read("examples", name, "cdktf.json"));
  await succeed(start("sh", ["-c", app], directory, cleanEnv()).done);
  const readOutput = (file: string): any =>
    JSON.parse(fs.readFileSync(path.join(directory, "cdktf.out", file), "utf8"));
  return Object.values<any>(readOutput("manifest.json").stacks)
    .map((stack) => describeStack(stack, readOutput))
    .join("\n\n");
}

function describeStack({ name, synthesizedStackPath, annotations }: any, readOutput: (file: string) => any): string {
  expect(annotations, `the warnings of ${name}`).toEqual([]);

  const { resource, data = {} } = readOutput(synthesizedStackPath);
  const linesOf = (prefix: string, types: Record<string, object>): string[] =>
    Object.entries(types).flatMap(([type, blocks]) =>
      Object.entries(blocks)
        .filter(([id]) => !BOOKKEEPING.test(id))
        .map(([id, block]) => describeBlock(`${prefix}${type}.${id}`, block)),
    );
  return [`[${name}]`, ...linesOf("", resource).sort(), ...linesOf("data.", data).sort()].join("\n");
}

test("the examples synthesize with no warning, to the recorded addresses and names", async () => {
  const sections = await Promise.all(EXAMPLE_NAMES.map(describeExample));
  await expect(`${[HEADER, ...sections].join("\n\n")}\n`).toMatchFileSnapshot("examples.snapshot.txt");
});

test.for(EXAMPLE_NAMES)("%s is a listed starter, on the versions that it is tested with", (name) => {
  expect(read("examples/README.md")).toContain(`[${name}](${name})`);
  expect(read("examples", name, "README.md")).toMatch(new RegExp(`^# ${name}\n`));
  expect(read("examples", name, ".npmrc")).toContain("install-links=true");
  expect(read("examples", name, "tsconfig.json")).toBe(read("examples/hello/tsconfig.json"));
  expect(fs.readdirSync(path.join(REPOSITORY, "test/examples/scenarios"))).toContain(`${name}.ts`);

  const { dependencies, devDependencies } = JSON.parse(read("examples", name, "package.json"));
  const { "cdktf-fission": library, ...others } = { ...dependencies, ...devDependencies };
  expect(library).toBe("file:../..");
  expect(JSON.parse(read("package.json")).devDependencies).toMatchObject(others);
});
