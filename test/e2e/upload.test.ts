import { randomBytes } from "node:crypto";
import fs from "node:fs";
import http from "node:http";
import { DataResource } from "cdktf";
import { expect, onTestFinished, test } from "vitest";
import * as fission from "../../constructs";
import { listenForFunctions } from "../support/counter";
import { folder } from "../support/files";
import { APPLIER, type Definition } from "../support/project";
import { REAL, useFission } from "../support/scenario";

const fixture = useFission({ pruneMinimumAgeMs: 0 });
const BALLAST = randomBytes(1_500_000);
const UPLOADING = "Uploading ";

const large =
  (word: string, keepReleases = 0): Definition =>
  (stack) => {
    const environment = new fission.Environment(stack, "python", { runtime: fission.Runtime.PYTHON, poolSize: 1 });
    const main = `import os\ndef main():\n    return "${word} %d" % os.path.getsize(os.path.dirname(__file__) + "/ballast")\n`;
    const code = fission.Code.fromDirectory(folder({ "main.py": main, ballast: BALLAST }));
    new fission.Function(stack, "large", { environment, code, build: APPLIER === "kubectl", keepReleases }).addRoute(
      `/${stack.node.id}`,
    );
  };

const packagesOf = async (id: string) =>
  (await fixture.api.list("Package", { namespace: "default" })).filter(({ metadata }) => metadata.name.startsWith(id));

function serve(listener: http.RequestListener): Promise<string> {
  const server = http.createServer(listener);
  onTestFinished(() => void server.close());
  return listenForFunctions(server);
}

test("the next deploy heals an interrupted upload, and then even a machine that did not upload plans nothing", async () => {
  const broken = await serve((request) => request.once("data", () => request.destroy()));
  const project = fixture.project("upload", { env: { FISSION_STORAGESVC_URL: broken } });
  expect(await project.failToDeploy(large("one"))).toContain("Check FISSION_STORAGESVC_URL");

  // Only the provider's own settings may choose the cluster.
  project.options.env = { KUBECONFIG: "/nonexistent" };
  expect((await project.deploy()).output).toContain(UPLOADING);
  expect(await fixture.text(`/${project.id}`)).toBe("one 1500000");
  expect(fs.statSync(project.statePath).size).toBeLessThan(BALLAST.length / 2);

  fs.rmSync(`${project.stackDirectory}/uploads`, { recursive: true });
  await project.expectEmptyPlan(large("one"));
});

test("code is uploaded again for a rollback, and for a Package that went missing", async () => {
  const project = fixture.project("pruned");
  const expectUpload = async () => {
    await fixture.settle();
    // Nothing makes a real pruner run.
    if (!REAL) expect(await fixture.cluster.pruneArchives()).not.toEqual([]);
    expect((await project.deploy(large("one"))).output).toContain(UPLOADING);
    expect(await fixture.text(`/${project.id}`)).toBe("one 1500000");
  };
  await project.deploy(large("one"));
  await project.deploy(large("two"));
  expect(await fixture.text(`/${project.id}`)).toBe("two 1500000");
  await expectUpload();
  for (const { metadata } of await packagesOf(project.id)) await fixture.api.delete("Package", metadata);
  await expectUpload();
  await project.expectEmptyPlan();
});

test("the pruner spares the archives of kept releases, and no others", async () => {
  const project = fixture.project("kept");
  const deployAndPrune = async (word: string) => {
    await project.deploy(large(word, 1));
    await fixture.settle();
    expect(await fixture.text(`/${project.id}`)).toBe(`${word} 1500000`);
    return REAL ? undefined : (await fixture.cluster.pruneArchives()).length > 0;
  };
  await deployAndPrune("one");
  const pruned = [await deployAndPrune("two"), await deployAndPrune("one"), await deployAndPrune("three")];
  if (!REAL) expect([pruned[0], pruned[2]]).toEqual([false, true]);
  await project.expectEmptyPlan();
});

test("code at a URL that is unknown until the apply rolls out when the URL changes", async () => {
  const host = await serve((request, response) => {
    const main = `module.exports = async () => ({ status: 200, body: "${request.url!.slice(1)}" });`;
    response.end(fission.zipDirectory(folder({ "main.js": main })).bytes);
  });
  const project = fixture.project("remote");
  for (const release of ["one", "two"]) {
    await project.deploy((stack) => {
      const object = new DataResource(stack, "object", { triggersReplace: { release } });
      const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, poolSize: 1 });
      const remote = new fission.Function(stack, "remote", {
        environment,
        code: fission.Code.fromUrl(`${host}/${object.id}`),
      });
      remote.addRoute(`/${project.id}`);
      return { id: object.id, package: remote.package.name };
    });
    expect(await fixture.text(`/${project.id}`)).toBe(project.outputs.id);
  }
  expect((await packagesOf(project.id)).map(({ metadata }) => metadata.name)).toEqual([project.outputs.package]);
});
