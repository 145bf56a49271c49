import fs from "node:fs";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually, ref, useCluster } from "../local/fixture";
import { folder } from "../support/files";
import { inventory } from "../support/inventory";
import { APPLIER, type Definition, Project } from "../support/project";
import { callDuring } from "../support/traffic";

interface Release {
  readonly text: string;
  readonly colour?: string;
  readonly requirements?: string;
  readonly build?: fission.BuildOptions;
}

/** Each test goes on from the state that the one before it left. */
export function rolloutSuite(fissionVersion: string): void {
  const fixture = useCluster({ fissionVersion });

  describe.each([APPLIER])(`Fission ${fissionVersion} with the %s applier`, (applier) => {
    let project: Project;
    beforeAll(() => void (project = new Project(fixture.cluster, applier, { fissionVersion, applier })));
    const gate = path.join(folder(), "open");
    const names = (kind: "Package") =>
      inventory(fixture.api, applier).then((all) => all.filter((name) => name.startsWith(kind.toLowerCase())));
    const answer = (route: string) => fixture.text(`/${applier}/${route}`);

    // Python goes through the builder and runs in the pool. Node needs no build and has a Deployment.
    const app =
      ({ text, colour = "red", requirements = "", build }: Release): Definition =>
      (stack) => {
        const python = new fission.Environment(stack, "python", {
          runtime: fission.Runtime.PYTHON,
          env: { COLOUR: colour },
        });
        const node = new fission.Environment(stack, "node", {
          runtime: fission.Runtime.NODE,
          env: { COLOUR: colour },
          poolSize: 0,
          cpu: 1,
          memoryMb: 1024,
        });
        const source = folder({
          "main.py": `import os\ndef main():\n    return "${text} " + os.environ["COLOUR"]\n`,
          "requirements.txt": requirements,
          "gated.sh": `#!/bin/sh\nuntil [ -e '${gate}' ]; do sleep 0.1; done\ncp -r "$SRC_PKG" "$DEPLOY_PKG"\n`,
        });
        const code = new fission.Package(stack, "code", {
          environment: python,
          code: fission.Code.fromDirectory(source, { executable: ["*.sh"] }),
          ...build,
        });
        const built = new fission.Function(stack, "built", { package: code });
        const plain = new fission.Function(stack, "plain", {
          environment: node,
          code: fission.Code.fromInline(
            `module.exports = async () => ({ status: 200, body: \`${text} \${process.env.COLOUR}\` });`,
            "main.js",
          ),
          executor: fission.Executor.deployment(),
        });
        return { python: built.addRoute(`/${applier}/python`).url, node: plain.addRoute(`/${applier}/node`).url };
      };

    test("deploys, and the URLs answer in Python and Node", async () => {
      const { output } = await project.deploy(app({ text: "one" }));
      expect(await (await fetch(project.outputs.python)).text()).toBe("one red");
      expect(await (await fetch(project.outputs.node)).text()).toBe("one red");
      expect(output, "a zip in base64 starts with UEsDB").not.toContain("UEsDB");
    });

    test("plans nothing after Fission's controllers have written to the objects", async () => {
      const [built] = (await fixture.api.list("Package")).filter(({ metadata }) =>
        metadata.name.startsWith(`${applier}-code`),
      );
      expect(built.spec.deployment?.url).toContain("storagesvc");
      // Another build of a Package that is in use makes the builder rewrite the whole Function.
      await fixture.api.patch(
        "Package",
        built.metadata,
        { status: { buildstatus: "pending" } },
        fissionVersion === "1.22" ? "" : "/status",
      );
      await eventually(async () => {
        const rewritten = await fixture.api.get("Function", ref(`${applier}-built`));
        expect(rewritten?.spec.package.packageref?.resourceversion).toBeTruthy();
        expect((await fixture.api.get("Package", built.metadata))?.status?.buildstatus).toBe("succeeded");
      });
      await project.expectEmptyPlan(app({ text: "one" }));
    });

    test("serves edited code, and fails no call on the way", async () => {
      await project.synth(app({ text: "two" }));
      const deploy = project.deploy().then(() => fixture.settle());
      const answers = await Promise.all(
        [project.outputs.python, project.outputs.node].map((url) => callDuring(url, () => deploy)),
      );
      for (const counts of answers) expect(Object.keys(counts).sort()).toEqual(["200 one red", "200 two red"]);
      expect([await answer("python"), await answer("node")]).toEqual(["two red", "two red"]);
      expect(await names("Package")).toHaveLength(2);
    });

    test("a changed Environment reaches the functions on both executors", async () => {
      await project.deploy(app({ text: "two", colour: "blue" }));
      await eventually(async () =>
        expect([await answer("python"), await answer("node")]).toEqual(["two blue", "two blue"]),
      );
    });

    test("a failed build ends the deploy with its log and keeps the old code, and a revert needs no build", async () => {
      const before = await names("Package");
      const failure = await project.failToDeploy(
        app({ text: "two", colour: "blue", requirements: "./no-such-wheel-1.0-py3-none-any.whl" }),
      );
      expect(failure).toContain(`${applier}/code: the build failed`);
      expect(failure).toMatch(/ERROR: .*no-such-wheel/);
      expect(await answer("python")).toBe("two blue");
      await project.deploy(app({ text: "two", colour: "blue" }));
      expect(await names("Package")).toEqual(before);
    });

    test("a build that times out keeps the old code, and the next deploy builds it again", async () => {
      const release = (buildTimeoutSeconds: number) =>
        app({ text: "three", colour: "blue", build: { buildCommand: "./gated.sh", buildTimeoutSeconds } });
      expect(await project.failToDeploy(release(2))).toMatch(/timed out|failed to wait|deadline exceeded/);
      expect(await answer("python")).toBe("two blue");
      fs.writeFileSync(gate, "");
      await project.deploy(release(600));
      await eventually(async () => expect(await answer("python")).toBe("three blue"));
      expect(await names("Package")).toHaveLength(2);
    });

    test("repairs drift, and restores objects that were deleted behind its back", async () => {
      const [plainPackage] = (await names("Package")).filter((name) => name.includes("plain"));
      await fixture.api.patch("Function", ref(`${applier}-built`), { spec: { functionTimeout: 7 } });
      await fixture.api.patch("HTTPTrigger", ref(`${applier}-built-route-${applier}-python`), {
        spec: { relativeurl: "/moved" },
      });
      await fixture.api.delete("Package", ref(plainPackage.split("/")[1]));
      await fixture.api.delete("HTTPTrigger", ref(`${applier}-plain-route-${applier}-node`));
      await project.deploy();
      expect((await fixture.api.get("Function", ref(`${applier}-built`)))?.spec.functionTimeout).toBe(60);
      await eventually(async () =>
        expect([await answer("python"), await answer("node")]).toEqual(["three blue", "three blue"]),
      );
      await project.expectEmptyPlan();
    });

    test("destroy leaves nothing, even after a failed build, and the URL gives 404", async () => {
      const { python } = project.outputs;
      await project.failToDeploy(app({ text: "three", colour: "blue", build: { buildCommand: "false" } }));
      await project.destroy();
      expect(await inventory(fixture.api, applier)).toEqual([]);
      expect((await fetch(python)).status).toBe(404);
    });
  });
}
