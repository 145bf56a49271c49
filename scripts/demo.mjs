/** Deploys examples/hello to a new local cluster with `cdktf-fission deploy`, calls it, and cleans up. */
import { copyFileSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { startLocalCluster } from "../dist/src/local/cluster.js";
import { withoutAmbientSettings } from "../dist/src/local/dev/redirect.js";
import { runProcess } from "../dist/src/base/processes.js";
import { ensureTool } from "../dist/src/local/tools.js";

const root = fileURLToPath(new URL("..", import.meta.url));

// CDKTF keeps state beside cdktf.json, so the demo runs a copy of that file and leaves yours alone.
const project = realpathSync(mkdtempSync(path.join(os.tmpdir(), "cdktf-fission-demo-")));
copyFileSync(path.join(root, "cdktf.json"), path.join(project, "cdktf.json"));
for (const name of ["examples", "node_modules"]) symlinkSync(path.join(root, name), path.join(project, name));

const interrupted = new AbortController();
process.once("SIGINT", () => interrupted.abort());
let cluster;
try {
  console.log("Starting the local cluster");
  await ensureTool("python3", console.log);
  cluster = await startLocalCluster({ directory: path.join(project, "cluster"), log: console.log });
  console.log("\n$ cdktf-fission deploy --auto-approve");
  const args = [path.join(root, "dist/src/cli/main.js"), "deploy", "--auto-approve"];
  const { code } = await runProcess(process.execPath, args, {
    cwd: project,
    env: { ...withoutAmbientSettings(process.env), ...cluster.env },
    onLine: console.log,
    signal: interrupted.signal,
  });
  if (code !== 0) throw new Error("The deploy did not finish.");

  const url = `${cluster.env.FISSION_ROUTER_URL}/hello`;
  const response = await fetch(url);
  console.log(`\nGET ${url}\n${await response.text()}`);
  if (!response.ok) throw new Error(`The function answered ${response.status}.`);
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
} finally {
  await cluster?.stop();
  rmSync(project, { recursive: true, force: true });
}
