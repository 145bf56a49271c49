/** A deploy that loses its reader, is told to stop, or is killed. */
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { eventually } from "../local/fixture";
import { descendantsOf } from "../local/processes";
import { FakeProject } from "./fake-terraform";

const DEPLOY = ["deploy", "--auto-approve"];

test.each([0, 1])("with no reader, Terraform goes on to its end, and its %i is the exit code", async (code) => {
  const project = new FakeProject();
  const run = project.start(DEPLOY);
  run.child.stdout.destroy();
  run.child.stderr.destroy();
  await project.until("applying");
  project.write("end", String(code));
  expect(await run.code).toBe(code);
  expect([project.has("saved"), project.has("interrupted")]).toEqual([true, false]);
  expect(project.has(".cdktf-fission/deploys/app.deployed.json")).toBe(code === 0);
});

test("with no reader, diff --exit-code still tells of changes", async () => {
  const run = new FakeProject().start(["diff", "--json", "--exit-code"]);
  run.child.stdout.destroy();
  expect(await run.code).toBe(6);
});

test.each(["SIGTERM", "SIGHUP", "SIGINT"] as const)(
  "after %s and more signals to the group, Terraform saves its state and the deploy has failed",
  async (first) => {
    const project = new FakeProject();
    const run = project.start(DEPLOY);
    await project.until("applying");
    run.signalGroup(first);
    await project.until("interrupted");
    for (const signal of ["SIGTERM", "SIGHUP", "SIGTERM"] as const) run.signalGroup(signal);
    project.write("end", "0");
    expect([await run.code, project.has("saved")]).toEqual([1, true]);
    expect(project.has(".cdktf-fission/deploys/app.deployed.json")).toBe(false);
  },
);

test("Ctrl-C again kills Terraform", async () => {
  const project = new FakeProject();
  const run = project.start(DEPLOY);
  await project.until("applying");
  const pressing = setInterval(() => run.signalGroup("SIGINT"), 100);
  const code = await run.code.finally(() => clearInterval(pressing));
  expect([code, project.has("saved")]).toEqual([1, false]);
});

test("SIGTERM ends the question", async () => {
  const project = new FakeProject();
  const run = project.start(["deploy"]);
  await eventually(() => expect(run.output).toContain("Deploy app?"));
  run.signalGroup("SIGTERM");
  await eventually(() => expect(run.child.exitCode).toBe(1));
  expect(project.has("applying")).toBe(false);
});

test("the saved plan is private and outside the project, and goes after kill -9", async () => {
  const project = new FakeProject();
  const run = project.start(DEPLOY);
  await project.until("applying");
  const plan = project.read("planned");
  expect(plan).not.toContain(project.directory);
  expect(fs.statSync(path.dirname(plan)).mode & 0o777).toBe(0o700);
  run.signalGroup("SIGKILL");
  await eventually(() => expect(fs.readdirSync(project.temporary)).toEqual([]));
});

test("the next run removes a plan that outlived every process, or is in the cached folder, and no plan in use", async () => {
  const project = new FakeProject();
  const killed = project.start(DEPLOY);
  await project.until("applying");
  const plan = project.read("planned");
  expect(await project.start(["diff"]).code).toBe(0);
  expect(fs.existsSync(plan)).toBe(true);

  killed.signalGroup("SIGSTOP");
  for (const { pid, command } of descendantsOf(killed.child.pid!))
    if (command.includes("rm -rf")) process.kill(pid, "SIGKILL");
  killed.signalGroup("SIGKILL");
  await killed.code;
  project.write(".cdktf-fission/deploys/gone-4711.plan", "secret");
  expect(await project.start(["diff"]).code).toBe(0);
  expect(fs.readdirSync(project.temporary)).toEqual([]);
  expect(fs.readdirSync(project.file(".cdktf-fission/deploys"))).toEqual([".gitignore"]);
});
