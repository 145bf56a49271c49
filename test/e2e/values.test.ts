import { Fn, Lazy, TerraformVariable, Token } from "cdktf";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { cpuQuantity, memoryQuantity, millicores } from "../../src/fission/quantities";
import { STACK_ANNOTATION, STATE_ANNOTATION } from "../../src/fission/labels";
import { ref } from "../local/fixture";
import { folder } from "../support/files";
import { useFission } from "../support/scenario";
import { request } from "../support/requests";

const fixture = useFission();

const SYNTAX = [
  "${",
  "%{",
  "$${",
  "%%{",
  "$",
  "%",
  "$$",
  "{",
  "}",
  '"',
  "\\",
  "\\n",
  "\\u0024",
  "\n",
  "\r",
  "\r\n",
  "\t",
  "~",
];
const LOOKALIKES = [
  "${var.x}",
  "%{ if true }",
  "$(HOME)",
  "1e5",
  "-8.1e+298",
  "null",
  "true",
  "//",
  "# ",
  ": ",
  "\uFEFF",
  "\u2028",
  " ",
];
const piece = fc.oneof(
  fc.constantFrom(...SYNTAX, ...LOOKALIKES),
  fc.string({ unit: "grapheme", maxLength: 3 }),
  fc.constantFrom("\x01", "\x1b"),
);
// Terraform keeps every string in Unicode's composed form.
const text = fc.array(piece, { maxLength: 6 }).map((pieces) => pieces.join("").normalize());

test("any text arrives unchanged, and tokens within it resolve", async () => {
  const samples = fc.sample(fc.tuple(text, text, fc.nat(5)), { seed: 5, numRuns: 150 });
  const expected: Record<string, string> = {};
  const project = fixture.project("text");
  await project.deploy((stack) => {
    const word = new TerraformVariable(stack, "word", { default: "$(A)$$" }).stringValue;
    const port = new TerraformVariable(stack, "port", { type: "number", default: 80 }).numberValue;
    const lazy = Lazy.stringValue({ produce: () => 'a"b' });
    const middles = [
      ["", ""],
      ["", ""],
      [word, "$(A)$$"],
      [`${port}`, "80"],
      [Fn.lower(word), "$(a)$$"],
      [Token.asString(lazy), 'a"b'],
    ];
    const values: Record<string, string> = {};
    for (const [index, [before, after, choice]] of samples.entries()) {
      const [token, resolved] = middles[choice];
      values[`V${index}`] = before + token + after;
      expected[`V${index}`] = (before + resolved + after).normalize();
    }
    const environment = new fission.Environment(stack, "node", {
      runtime: fission.Runtime.NODE,
      annotations: values,
    });
    const echo =
      "module.exports = async ({ request }) => ({ status: 200, body: { env: process.env, payload: request.body } });";
    const secretEnv = Object.fromEntries(Object.entries(values).map(([name, value]) => [`S${name}`, value]));
    // A key is text too.
    const payload = { values, "${key} %{x}": 1 };
    const job = new fission.Job(stack, "echo", {
      environment,
      code: fission.Code.fromInline(echo, "main.js"),
      env: values,
      secretEnv,
      payload,
    });
    return { result: job.result };
  });

  const { env, payload } = JSON.parse(project.outputs.result);
  const pick = (prefix: string) => Object.fromEntries(Object.keys(expected).map((name) => [name, env[prefix + name]]));
  expect(pick("")).toEqual(expected);
  expect(pick("S")).toEqual(expected);
  expect(payload).toEqual({ values: expected, "${key} %{x}": 1 });
  const { metadata } = (await fixture.api.get("Environment", ref(`${project.id}-node`)))!;
  expect({ ...metadata.annotations, [STACK_ANNOTATION]: undefined, [STATE_ANNOTATION]: undefined }).toEqual(expected);
  await project.expectEmptyPlan();
});

test("any amount is sent in the form that the API server gives back for it", async () => {
  const memory = fc.oneof(
    fc.integer({ min: 1, max: 2 ** 31 - 1 }),
    fc.integer({ min: 1, max: 2047 }).chain((n) => fc.constantFrom(n * 1024, n * 1024 ** 2)),
  );
  const thousandths = fc.oneof(
    fc.integer({ min: 1, max: 999_000 }),
    fc.integer({ min: 1, max: 999 }).map((cores) => cores * 1000),
  );
  const readBack = async (hard: object) => {
    const quota = { metadata: { name: "probe" }, spec: { hard } };
    return (await request(fixture.api, "POST", "/api/v1/namespaces/default/resourcequotas?dryRun=All", quota)).spec
      .hard;
  };
  const property = fc.asyncProperty(memory, thousandths, async (memoryMb, amount) => {
    const canonical = await readBack({ memory: `${memoryMb * 1024}Ki`, cpu: `${amount * 1000}u` });
    for (const cpu of [amount / 1000, String(amount / 1000), `${amount}m`]) {
      expect({ memory: memoryQuantity(memoryMb), cpu: cpuQuantity(millicores(cpu)!) }).toEqual(canonical);
    }
  });
  await fc.assert(property, { seed: 6, numRuns: 200 });
});

test("an npm dependency that has a program installs in a form that Fission can unpack", async () => {
  const source = folder({
    "main.js": 'module.exports = async () => ({ status: 200, body: require("tool") });',
    "package.json": JSON.stringify({ dependencies: { tool: "file:tool" } }),
    ".npmrc": "install-links=true\noffline=true\n",
    "tool/package.json": JSON.stringify({ name: "tool", version: "1.0.0", bin: "index.js" }),
    "tool/index.js": 'module.exports = "installed";',
  });
  const project = fixture.project("npm");
  await project.deploy((stack) => {
    const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE });
    new fission.Function(stack, "fn", { environment, code: fission.Code.fromDirectory(source) }).addRoute(
      `/${project.id}`,
    );
  });
  expect(await fixture.text(`/${project.id}`)).toBe("installed");
});
