import { createHash, randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { TerraformVariable } from "cdktf";
import { describe, expect, test } from "vitest";
import * as fission from "../../constructs";
import { packageFile } from "../../src/base/package-file";
import { folder } from "../support/files";
import { APPLIERS } from "../support/project";
import { environmentIn, functionIn, synthesized } from "../support/synth";

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

describe.each(APPLIERS)("with the %s applier", (applier) => {
  const type = `${applier}_manifest`;

  test("the description has the objects, routes and files, at addresses that the configuration has", () => {
    const source = folder({ "main.py": "one", "lib/é.py": "two" });
    const { config, description } = synthesized({ applier, namespace: "shop" }, (stack) => {
      const fn = functionIn(stack, "api", { code: fission.Code.fromDirectory(source), env: { A: "1" } });
      fn.adopt("shop/old").addRoute({ prefix: "/a b", host: "shop.example" }).patch("spec.methods", ["PUT"]);
    });
    expect(description).toMatchObject({ format: 1, stack: "app", namespaces: [{ name: "shop", isCreated: false }] });
    expect(
      description.objects.map(({ construct, kind, name, hasSuffix }) => [construct, kind, name, hasSuffix]),
    ).toEqual([
      ["app/env", "Environment", "app-env", false],
      ["app/api/Package", "Package", "app-api", true],
      ["app/api/Environment", "Environment", "app-api", true],
      ["app/api", "Function", "old", false],
      ["app/api/route-a-b", "HTTPTrigger", "app-api-route-a-b", false],
    ]);
    const addresses = (name: string) => Object.keys(config.resource[name]).map((id) => `${name}.${id}`);
    expect(description.objects.map(({ address }) => address).sort()).toEqual(addresses(type).sort());
    expect(addresses("terraform_data")).toEqual(
      expect.arrayContaining(description.steps.map(({ address }) => address)),
    );
    expect(description.routes).toMatchObject([
      { methods: ["PUT"], path: "/a b", isPrefix: true, url: "http://shop.example/a%20b", functions: ["app/api"] },
    ]);
    expect(description.packages).toMatchObject([
      {
        name: "app-api",
        source: { kind: "directory", path: path.relative(process.cwd(), source) },
        files: [
          { path: "lib/é.py", size: 3, sha256: sha256("two") },
          { path: "main.py", size: 3, sha256: sha256("one") },
        ],
      },
    ]);
  });

  test("the description leaves out what only Terraform will know, and holds no secret", () => {
    const { description } = synthesized({ applier }, (stack) => {
      const word = new TerraformVariable(stack, "word", {}).stringValue;
      const enabled = new TerraformVariable(stack, "on", {}).booleanValue;
      const fn = functionIn(stack, "fn", { name: word, secretEnv: { KEY: "hunter2" } });
      fn.addRoute(word, { enabled, host: word });
      new fission.Environment(stack, "elsewhere", { runtime: fission.Runtime.NODE, namespace: word });
    });
    expect(JSON.stringify(description)).not.toMatch(/TfToken|creationStack|hunter2/);
    expect(Object.keys(description.routes[0])).toEqual(["construct", "address", "methods", "isPrefix", "functions"]);
    expect(description.namespaces).toEqual([{ name: "default", isCreated: false }]);
  });

  test("cdk.tf.json is the same from any folder, and names none of this machine", () => {
    const ballast = randomBytes(300_000);
    const synthOnce = () => {
      const source = folder({
        "small/main.py": "x",
        "large/main.py": "x",
        "large/ballast": ballast,
        "a.ts": "export default 1",
      });
      const { config, directory } = synthesized({ applier }, (stack) => {
        for (const id of ["small", "large"])
          functionIn(stack, id, { code: fission.Code.fromDirectory(path.join(source, id)) });
        const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE });
        new fission.Job(stack, "job", { environment, code: fission.Code.bundle(path.join(source, "a.ts")) });
      });
      const text = JSON.stringify(config);
      for (const place of [path.basename(source), packageFile("."), "../"]) expect(text).not.toContain(place);
      const assets = new Set(text.match(/assets\/fission\/[\w.-]+/g));
      expect([...assets].map((asset) => fs.existsSync(path.join(directory, asset)))).toEqual([true, true]);
      return text;
    };
    expect(synthOnce()).toBe(synthOnce());
  });
});

test("the description gives each warning its id", () => {
  const { description } = synthesized({}, (stack) => {
    const code = fission.Code.fromDirectory(folder({ "main.py": "x", "email.py": "x" }));
    new fission.Package(stack, "code", { environment: environmentIn(stack), code });
  });
  expect(description.warnings).toEqual([
    { construct: "app/code", id: "shadowed-module", message: expect.stringContaining("has its own email") },
  ]);
});
