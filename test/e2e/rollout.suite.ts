import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually, ref } from "../local/fixture";
import { useCounter } from "../support/counter";
import { folder } from "../support/files";
import { inventory } from "../support/inventory";
import { saying } from "../support/objects";
import type { Definition } from "../support/project";
import { REAL, useFission } from "../support/scenario";
import { answersDuring } from "../support/traffic";
import { Release } from "../../src/fission/releases";

interface Release {
  readonly text: string;
  readonly colour?: string;
  readonly requirements?: string;
  readonly build?: fission.BuildOptions;
}

const POST = { method: "POST" };

/** A real Fission runs only the suite of its own side of 1.25, where much changed. */
export function rolloutSuite(fissionVersion: string): void {
  const isNew = (version: string) => Release.of(version).has("statusSubresource");

  describe.skipIf(REAL && isNew(REAL.version) !== isNew(fissionVersion))(
    `Fission ${REAL?.version ?? fissionVersion}`,
    () => {
      const fixture = useFission({ fissionVersion });
      const gate = useCounter();
      const packagesOf = async (id: string) =>
        (await inventory(fixture.api, id)).filter((name) => name.startsWith("packages"));
      const answersOf = (id: string) =>
        Promise.all(["python", "node"].map((route) => fixture.text(`/${id}/${route}`, POST)));

      // Python goes through the builder and runs in the pool. Node needs no build and has a Deployment.
      const app =
        ({ text, colour = "red", requirements = "", build }: Release): Definition =>
        (stack) => {
          const env = { COLOUR: colour };
          const python = new fission.Environment(stack, "python", {
            runtime: fission.Runtime.PYTHON,
            env,
            poolSize: 2,
          });
          const node = new fission.Environment(stack, "node", {
            runtime: fission.Runtime.NODE,
            env,
            poolSize: 0,
            cpu: 0.1,
            memoryMb: 1024,
          });
          const source = folder({
            "main.py": `import os\ndef main():\n    return "${text} " + os.environ["COLOUR"]\n`,
            "requirements.txt": requirements,
            "gated.py": `import os, shutil, time, urllib.request
while not urllib.request.urlopen("${gate.url}").read(): time.sleep(0.1)
shutil.copytree(os.environ["SRC_PKG"], os.environ["DEPLOY_PKG"])\n`,
          });
          const code = new fission.Package(stack, "code", {
            environment: python,
            code: fission.Code.fromDirectory(source),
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
          const urlOf = (fn: fission.Function, route: string) =>
            fn.addRoute(`/${stack.node.id}/${route}`, { methods: ["POST"] }).url;
          return { python: urlOf(built, "python"), node: urlOf(plain, "node") };
        };

      // A newer Fission's old pods answer for a moment after a deploy that is not verified.
      test.each(isNew(fissionVersion) ? [true] : [true, false])(
        "new code reaches every route, with verify %s",
        async (verify) => {
          const project = fixture.project("routes", { verify });
          const paths = ["a", "b", "split"].map((name) => `/${project.id}/${name}`);
          const routed =
            (text: string): Definition =>
            (stack) => {
              const environment = new fission.Environment(stack, "node", {
                runtime: fission.Runtime.NODE,
                poolSize: 1,
              });
              const code = `module.exports = async () => ({ status: 200, body: "${text}" });`;
              const fn = new fission.Function(stack, "api", {
                environment,
                code: fission.Code.fromInline(code, "main.js"),
              });
              for (const path of paths.slice(0, 2)) fn.addRoute(path);
              new fission.HttpTrigger(stack, "split", { path: paths[2], weights: [{ function: fn, weight: 100 }] });
            };
          const specs = async () =>
            (await fixture.api.list("HTTPTrigger", "default"))
              .filter(({ metadata }) => metadata.name.startsWith(project.id))
              .map(({ spec }) => spec);
          const expectAll = async (text: string) => {
            for (const path of paths) expect([path, await fixture.text(path)]).toEqual([path, text]);
          };
          await project.deploy(routed("one"));
          await fixture.settle();
          await expectAll("one");
          const before = await specs();
          await project.deploy(routed("two"));
          await expectAll("two");
          expect(await specs()).toEqual(before);
          await project.expectEmptyPlan();
        },
      );

      test("edited code and a changed Environment arrive with no failed call, and drift is repaired", async () => {
        const project = fixture.project("edit");
        const { id } = project;
        const { output } = await project.deploy(app({ text: "one" }));
        expect(output, "a zip in base64 starts with UEsDB").not.toContain("UEsDB");
        expect(await answersOf(id)).toEqual(["one red", "one red"]);

        // Another build of a Package that is in use makes the builder rewrite the whole Function.
        const built = (await fixture.api.list("Package")).find(({ metadata }) =>
          metadata.name.startsWith(`${id}-code`),
        )!;
        expect(built.spec.deployment?.url).toContain("storagesvc");
        await fixture.api.patch(
          "Package",
          built.metadata,
          { status: { buildstatus: "pending" } },
          isNew(fixture.version) ? "status" : undefined,
        );
        await eventually(async () => {
          const rewritten = await fixture.api.get("Function", ref(`${id}-built`));
          expect(rewritten?.spec.package.packageref?.resourceversion).toBeTruthy();
          expect((await fixture.api.get("Package", built.metadata))?.status?.buildstatus).toBe("succeeded");
        });
        await project.expectEmptyPlan();

        const answers = await answersDuring([project.outputs.python, project.outputs.node], async () => {
          await project.deploy(app({ text: "two" }));
          expect(await answersOf(id)).toEqual(["two red", "two red"]);
          await project.deploy(app({ text: "two", colour: "blue" }));
          expect(await answersOf(id)).toEqual(["two blue", "two blue"]);
        });
        expect(answers).toEqual(["200 one red", "200 two blue", "200 two red"]);
        const packages = await packagesOf(id);
        expect(packages).toHaveLength(2);

        await fixture.api.patch("Function", ref(`${id}-built`), { spec: { functionTimeout: 7 } });
        await fixture.api.patch("HTTPTrigger", ref(`${id}-built-route-${id}-python`), {
          spec: { relativeurl: "/moved" },
        });
        await fixture.api.delete("Package", ref(packages.find((name) => name.includes("plain"))!.split("/")[1]));
        await fixture.api.delete("HTTPTrigger", ref(`${id}-plain-route-${id}-node`));
        await project.deploy();
        expect((await fixture.api.get("Function", ref(`${id}-built`)))?.spec.functionTimeout).toBe(60);
        await eventually(async () => expect(await answersOf(id)).toEqual(["two blue", "two blue"]));
        await project.expectEmptyPlan();
      });

      test("code that cannot load disturbs no other function", async () => {
        const project = fixture.project("bystander");
        const loading =
          (source: string): Definition =>
          (stack) => {
            const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, poolSize: 1 });
            const add = (id: string, text: string, options: fission.PoolOptions) =>
              new fission.Function(stack, id, {
                environment,
                code: fission.Code.fromInline(text, "main.js"),
                executor: fission.Executor.pool(options),
              });
            const stamped = "const body = `${Math.random()}`; module.exports = async () => ({ status: 200, body });";
            add("other", stamped, { idleTimeoutSeconds: 3600 }).addRoute(`/${project.id}`);
            if (source) add("broken", source, { onceOnly: true });
          };
        await project.deploy(loading(""));
        await eventually(async () => expect(await fixture.status(`/${project.id}`)).toBe(200));
        const before = await fixture.text(`/${project.id}`);
        expect(await project.failToDeploy(loading("throw new Error();"))).toContain("does not load");
        // Time for the executor to end the pod, if it were to.
        await sleep(7000);
        expect(await fixture.text(`/${project.id}`), "the same pod answers").toBe(before);
      });

      test("a changed label of an Environment never leaves its pool with old variables, or with no pods", async () => {
        const project = fixture.project("pool");
        const release =
          (WORD: string, labels: Record<string, string>): Definition =>
          (stack) => {
            const props = { runtime: fission.Runtime.NODE, poolSize: 1, labels, env: { WORD } };
            const environment = new fission.Environment(stack, "node", props);
            new fission.Function(stack, "api", { environment, code: saying("process.env.WORD") }).addRoute(
              `/${project.id}`,
            );
          };
        const answer = () => fixture.text(`/${project.id}`);
        await project.deploy(release("one", { team: "a" }));
        await eventually(async () => expect(await answer()).toBe("one"));
        const relabelled = release("two", { team: "b" });
        if (isNew(fixture.version)) {
          await project.deploy(relabelled);
        } else {
          expect(await project.failToDeploy(relabelled)).toContain("Restore the labels team=a");
          expect(await answer()).toBe("one");
          await project.deploy(release("two", { team: "a", added: "b" }));
        }
        expect(await answer()).toBe("two");
      });

      test("a build that fails or times out keeps the old code, and destroy leaves nothing after one", async () => {
        const project = fixture.project("build");
        const { id } = project;
        const answer = () => fixture.text(`/${id}/python`, POST);
        await project.deploy(app({ text: "one" }));
        const before = await packagesOf(id);
        const failure = await project.failToDeploy(
          app({ text: "one", requirements: "./no-such-wheel-1.0-py3-none-any.whl" }),
        );
        expect(failure).toContain(`${id}/code: the build failed`);
        expect(failure).toMatch(/ERROR: .*no-such-wheel/);
        expect(await answer()).toBe("one red");
        await project.deploy(app({ text: "one" }));
        expect(await packagesOf(id), "a revert needs no build").toEqual(before);

        const gated = (buildTimeoutSeconds: number) =>
          app({ text: "two", build: { buildCommand: "python3 gated.py", buildTimeoutSeconds } });
        expect(await project.failToDeploy(gated(2))).toMatch(/timed out|failed to wait|deadline exceeded/);
        expect(await answer()).toBe("one red");
        gate.reply = "open";
        await project.deploy(gated(600));
        expect(await answer()).toBe("two red");
        expect(await packagesOf(id)).toHaveLength(2);

        await project.failToDeploy(app({ text: "two", build: { buildCommand: "false" } }));
        await project.destroy();
        expect(await inventory(fixture.api, id)).toEqual([]);
        await eventually(async () => expect(await fixture.status(`/${id}/python`, POST)).toBe(404));
      });
    },
  );
}
