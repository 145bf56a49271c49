import { randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { DataResource } from "cdktf";
import { describe, expect, onTestFinished, test } from "vitest";
import * as fission from "../../constructs";
import { eventually, useCluster } from "../local/fixture";
import { folder } from "../support/files";
import { APPLIER, type Definition, Project } from "../support/project";

const fixture = useCluster({ pruneMinimumAgeMs: 0 });
const BALLAST = randomBytes(1_500_000);
const UPLOADING = "Uploading ";

describe.each([APPLIER])("code over the literal limit with the %s applier", (applier) => {
  const build = applier === "kubectl";
  const app =
    (word: string): Definition =>
    (stack) => {
      const environment = new fission.Environment(stack, "python", { runtime: fission.Runtime.PYTHON });
      const main = `import os\ndef main():\n    return "${word} %d" % os.path.getsize(os.path.dirname(__file__) + "/ballast")\n`;
      const code = fission.Code.fromDirectory(folder({ "main.py": main, ballast: BALLAST }));
      new fission.Function(stack, "large", { environment, code, build }).addRoute(`/${applier}`);
    };
  const expectAnswer = (word: string) =>
    eventually(async () => expect(await fixture.text(`/${applier}`)).toBe(`${word} 1500000`));
  let project: Project;

  test("an interrupted upload fails the deploy, and the next one heals it", async () => {
    const broken = http.createServer((request) => request.once("data", () => request.destroy()));
    await once(broken.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void broken.close());
    const env = { FISSION_STORAGESVC_URL: `http://127.0.0.1:${(broken.address() as AddressInfo).port}` };
    project = new Project(fixture.cluster, applier, { applier, env });
    expect(await project.failToDeploy(app("one"))).toContain("Check FISSION_STORAGESVC_URL");

    // Only the provider's own settings may choose the cluster.
    project.options = { applier, env: { KUBECONFIG: "/nonexistent" } };
    expect((await project.deploy()).output).toContain(UPLOADING);
    await expectAnswer("one");
    expect(fs.statSync(project.statePath).size).toBeLessThan(BALLAST.length / 2);
  });

  test("unchanged code plans nothing, even on a machine that did not upload it", async () => {
    fs.rmSync(`${project.stackDirectory}/uploads`, { recursive: true });
    await project.expectEmptyPlan(app("one"));
  });

  test("a rollback uploads again what was pruned", async () => {
    await project.deploy(app("two"));
    await expectAnswer("two");
    expect(await fixture.cluster.pruneArchives()).not.toEqual([]);
    expect((await project.deploy(app("one"))).output).toContain(UPLOADING);
    await expectAnswer("one");
  });

  test("a Package that went missing after its upload is uploaded again", async () => {
    for (const { metadata } of await fixture.api.list("Package")) await fixture.api.delete("Package", metadata);
    await fixture.settle();
    expect(await fixture.cluster.pruneArchives()).not.toEqual([]);
    expect((await project.deploy()).output).toContain(UPLOADING);
    await expectAnswer("one");
    await project.expectEmptyPlan();
  });
});

describe.each([APPLIER])("with the %s applier", (applier) => {
  test("code at a URL that is unknown until the apply rolls out when the URL changes", async () => {
    const host = http.createServer((request, response) => {
      const main = `module.exports = async () => ({ status: 200, body: "${request.url!.slice(1)}" });`;
      response.end(fission.zipDirectory(folder({ "main.js": main })).bytes);
    });
    await once(host.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void host.close());
    const project = new Project(fixture.cluster, `remote-${applier}`, { applier });
    for (const release of ["one", "two"]) {
      await project.deploy((stack) => {
        const object = new DataResource(stack, "object", { triggersReplace: { release } });
        const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE });
        const code = fission.Code.fromUrl(`http://127.0.0.1:${(host.address() as AddressInfo).port}/${object.id}`);
        const remote = new fission.Function(stack, "remote", { environment, code });
        return { id: object.id, url: remote.addRoute(`/remote-${applier}`).url, package: remote.package.name };
      });
      await eventually(async () => expect(await (await fetch(project.outputs.url)).text()).toBe(project.outputs.id));
    }
    const names = (await fixture.api.list("Package")).map(({ metadata }) => metadata.name);
    expect(names.filter((name) => name.startsWith(project.id))).toEqual([project.outputs.package]);
  });
});
