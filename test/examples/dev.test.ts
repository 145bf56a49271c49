/** An example as its README has it tried. */
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { Dev } from "../cli/project";
import { finished, startCli } from "../cli/run-cli";
import { eventually } from "../local/fixture";
import { copyExample } from "./folders";

test("orders runs under dev, and passes its own tests", async () => {
  const cwd = copyExample("orders");
  const dev = new Dev(cwd);
  onTestFinished(async () => void (await dev.interrupt()));
  const [, url] = /url = (\S+)\n/.exec(await dev.until(/url = \S+\n/))!;
  const cli = async (...args: string[]) =>
    (await finished(startCli(args, { KUBECONFIG: `${cwd}/.cdktf-fission/dev/cluster/kubeconfig` }))).stdout;
  for (const [id, quantity] of [
    ["a1", 2],
    ["a2", 50],
  ])
    expect((await fetch(url, { method: "POST", body: JSON.stringify({ id, sku: "tea", quantity }) })).status).toBe(202);
  await eventually(async () => expect(await cli("runs")).toMatch(/^(?=.*Succeeded)(?=.*Failed)/s));
  expect(await cli("state", "orders-refund", "order/a2")).toBe('{"cents":22500,"status":"refunded"}\n');
  const { stdout } = await promisify(execFile)(process.execPath, ["--import", "tsx", "--test", "main.test.ts"], {
    cwd,
  });
  expect(stdout).toContain("pass 2");
});
