import { once } from "node:events";
import { beforeAll, describe, expect, test } from "vitest";
import { STACK_ANNOTATION } from "../../src/fission/labels";
import {
  ECHO,
  kubeconfigWithRules,
  kubeconfigWithToken,
  seedFailedBuild,
  seedJob,
  seedSchedule,
} from "../cluster/seed";
import { answering, eventually, ref, useCluster } from "../local/fixture";
import { expectOneLineError, finished, startCli, type Run } from "./run-cli";

const fixture = useCluster({ namespaces: ["shop"] });

function start(args: string[], env = {}): Run {
  const { kubeconfigPath, routerUrl } = fixture.cluster;
  return startCli(args, { KUBE_CONFIG_PATH: kubeconfigPath, FISSION_ROUTER_URL: routerUrl, ...env });
}
const cli = (...args: string[]) => finished(start(args));

async function stop({ child }: Run): Promise<void> {
  if (child.exitCode === null && child.kill("SIGINT")) await once(child, "close");
}

/** May read Fission's objects and pods, and nothing else. */
let reader: string;

beforeAll(async () => {
  await Promise.all([
    fixture.serve("echo", { files: { ...ECHO, "logo.png": "\x00PNG", "title.txt": "\x1b]0;owned\x07" } }),
    fixture.serve("cart", { files: answering('"in shop"'), namespace: "shop" }),
    fixture.serve("idle", { files: ECHO }),
    fixture.serve("switched", { files: answering('"on"') }),
    seedFailedBuild(fixture, "broken", "no such module"),
    seedJob(fixture, "migrate", { outcome: "succeeded", result: "3 rows\x1b[2J", finishedAt: "2026-01-02T03:04:05Z" }),
    seedSchedule(fixture, "nightly", "echo"),
    fixture.route("stray", { relativeurl: "/stray" }),
  ]);
  const owned = [
    ["Function", "echo", "web"],
    ["HTTPTrigger", "echo", "web"],
    ["TimeTrigger", "nightly", "clocks"],
    ["Secret", "migrate-record", "data"],
  ] as const;
  for (const [kind, name, stack] of owned)
    await fixture.api.patch(kind, ref(name), { metadata: { annotations: { [STACK_ANNOTATION]: stack } } });
  reader = await kubeconfigWithRules(fixture, "reader", [
    { apiGroups: ["fission.io"], resources: ["*"], verbs: ["get", "list"] },
    { apiGroups: [""], resources: ["pods"], verbs: ["list"] },
  ]);
});

describe.concurrent("list", () => {
  test("shows runtime, build state, stack, routes, schedules and the last Job result", async () => {
    const { stdout, code } = await cli("list");
    const rows = stdout.split("\n").map((line) => line.split(/ {2,}/));
    expect(rows).toContainEqual([
      "echo",
      "node",
      "ready",
      "web",
      "echo",
      `GET,POST,PATCH ${fixture.cluster.routerUrl}/echo`,
    ]);
    expect(rows).toContainEqual(["", "clocks", "nightly", "0 3 1 1 *"]);
    expect(stdout).toMatch(/^broken +node +failed +- +broken /m);
    expect(stdout).toMatch(/^migrate \(job\) .* data .* succeeded 2026-01-02T03:04:05Z: 3 rows\\u001b\[2J$/m);
    expect(stdout).toMatch(/^stray \(missing\) /m);
    expect(stdout).not.toContain("\x1b");
    expect(code).toBe(0);
  });

  test("--json has the stack of each function, trigger and Job", async () => {
    const { functions, triggers, jobs } = JSON.parse((await cli("list", "--json")).stdout);
    const owners = [...functions, ...triggers, ...jobs].flatMap(({ name, stack }) => (stack ? `${name} ${stack}` : []));
    expect(owners).toEqual(["echo web", "migrate-1a2b data", "echo web", "nightly clocks", "migrate data"]);
  });

  test("--json, in another namespace", async () => {
    const run = await cli("list", "--json", "-n", "shop", "--router-url", "https://fn.example.com/");
    expect(JSON.parse(run.stdout).functions).toMatchObject([
      {
        name: "cart",
        runtime: "node",
        build: "none",
        triggers: [{ url: "https://fn.example.com/cart", paused: false }],
      },
    ]);
  });

  test("colours, unless NO_COLOR is set", async () => {
    expect((await finished(start(["list"], { FORCE_COLOR: "1" }))).stdout).toContain("\x1b[31mfailed");
    expect((await finished(start(["list"], { FORCE_COLOR: "1", NO_COLOR: "1" }))).stdout).not.toContain("\x1b");
  });

  test("works without permission to read Secrets", async () => {
    const run = await cli("list", "--kubeconfig", reader);
    expect(run).toMatchObject({ code: 0, stdout: expect.stringMatching(/^migrate \(job\) .* unknown$/m) });
    expect(run.stderr).toContain("warning: Job results are not shown");
  });
});

describe.concurrent("source", () => {
  test("prints every file, marks binary ones and disarms control characters", async () => {
    const { stdout } = await cli("source", "echo");
    expect(stdout).toContain(`==> main.js <==\n${ECHO["main.js"]}`);
    expect(stdout).toContain("==> logo.png <==\n(binary, 4 bytes)");
    expect(stdout).toContain("\\u001b]0;owned\\u0007");
  });

  test("gives a pipe one file's exact bytes", async () => {
    expect((await cli("source", "echo", "logo.png")).stdout).toBe("\x00PNG");
  });

  test("--json, for a Job by its name", async () => {
    const { files } = JSON.parse((await cli("source", "migrate", "--json")).stdout);
    expect(files).toMatchObject([{ path: "main.js", binary: false, text: expect.stringContaining("job ran") }]);
  });
});

describe.concurrent("invoke", () => {
  test("sends a signed request with method, path, headers and a body from stdin", async () => {
    const headers = ["-H", "X-Tag: a", "-H", "Content-Type: application/json"];
    const run = start(["invoke", "echo", "-X", "put", "--path", "/../a b?q=é", "--data-file", "-", ...headers]);
    run.child.stdin.end('{"n":1}');
    const { stdout, code } = await finished(run);
    expect(JSON.parse(stdout)).toEqual({ method: "PUT", url: "/a%20b?q=%C3%A9", tag: "a", body: { n: 1 } });
    expect(code).toBe(0);
  });

  test("--json, outside the default namespace", async () => {
    const run = await cli("invoke", "cart", "-n", "shop", "--json");
    expect(JSON.parse(run.stdout)).toMatchObject({ status: 200, encoding: "utf8", body: "in shop" });
  });

  test("prints the body of the function's own error and fails", async () => {
    const run = await cli("invoke", "echo", "--path", "/?status=401", "-d", "x");
    expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining('"echo" answered 401 Unauthorized') });
    expect(JSON.parse(run.stdout).method).toBe("POST");
  });

  test("masks a private URL in an error, in a pipe too", async () => {
    const path = "/_private/0b5c1c9e-7d3a-4f60-8a21-93e4d7c6f1ab?status=500";
    const run = await cli("invoke", "echo", "--path", path);
    expect([run.code, JSON.parse(run.stdout).url]).toEqual([1, "/_private/(secret)?status=500"]);
  });
});

describe.concurrent("logs", () => {
  test("prints what the function logged", async () => {
    await fixture.text("/echo?mark=1");
    await eventually(async () => expect((await cli("logs", "echo")).stdout).toContain("called /?mark=1\n"));
  });

  test("--follow waits for the first pod and keeps printing", async () => {
    expect(await cli("logs", "idle")).toMatchObject({ code: 0, stderr: expect.stringContaining("has no pod") });
    const run = start(["logs", "idle", "--follow", "--json"]);
    try {
      await eventually(() => expect(run.stderr).toContain("Following"));
      for (const mark of ["first", "second"]) {
        await fixture.text(`/idle?${mark}`);
        await eventually(() => expect(run.stdout).toContain(`"text":"called /?${mark}"}\n`));
      }
    } finally {
      await stop(run);
    }
  });

  test("--build prints the build log", async () => {
    const run = await cli("logs", "broken", "--build", "--follow");
    expect(run).toMatchObject({ code: 0, stderr: 'Package "broken": build failed.\n' });
    expect(run.stdout).toContain("no such module");
  });
});

describe.concurrent("pause and resume", () => {
  test("switch a route off and on", async () => {
    expect(await cli("pause", "switched")).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Paused HTTP/) });
    await eventually(async () => expect(await fixture.status("/switched")).toBe(404));
    const [again, list] = await Promise.all([cli("pause", "switched"), cli("list")]);
    expect(again).toMatchObject({ code: 0, stdout: expect.stringContaining("already paused") });
    expect(list.stdout).toContain("switched (paused)");
    expect(await cli("resume", "switched")).toMatchObject({ code: 0, stdout: 'Resumed HTTPTrigger "switched".\n' });
    await eventually(async () => expect(await fixture.text("/switched")).toBe("on"));
  });

  test("ask which kind when two share a name, and --discard drops the paused one", async () => {
    await fixture.route("twin", { relativeurl: "/twin", functionref: { type: "name", name: "idle" } });
    await seedSchedule(fixture, "twin", "idle");
    expectOneLineError(await cli("pause", "twin"), 1, /Choose one with --kind http or --kind time/);
    await cli("pause", "twin", "--kind", "time");
    expect((await cli("resume", "twin", "--kind", "time", "--discard")).stdout).toMatch(/^Discarded/);
    expect(await fixture.api.get("TimeTrigger", ref("twin"))).toBeUndefined();
    expect(await fixture.api.get("ConfigMap", ref("paused-timetrigger-twin"))).toBeUndefined();
    expect(await fixture.api.get("HTTPTrigger", ref("twin"))).toBeDefined();
  });
});

describe.concurrent("doctor", () => {
  test("passes on a sound cluster", async () => {
    const run = await cli("doctor", "--json");
    const { ok, checks } = JSON.parse(run.stdout);
    expect(checks.filter((check: any) => check.status !== "ok")).toEqual([]);
    expect(checks).toContainEqual({ name: "Fission", status: "ok", detail: "1.27.0" });
    expect([ok, run.code]).toEqual([true, 0]);
  });

  test.each([
    [["-n", "kube-system"], /failed +namespace +Fission does not serve "kube-system"\n +fix: Deploy a Tenant/],
    [["-n", "absent"], /"absent" does not exist\n +fix: Create it/],
    [["--fission-namespace", "default"], /no Deployment "executor".*\n +fix: Install Fission/],
  ])("gives the fix for %j", async (args, fix) => {
    expect(await cli("doctor", ...args)).toMatchObject({ code: 1, stdout: expect.stringMatching(fix) });
  });

  test("names the missing permissions", async () => {
    const { stdout, code } = await cli("doctor", "--kubeconfig", reader);
    expect(stdout).toMatch(
      /failed +may: logs .*\n +fix: Bind a Role that grants get on pods\/log in namespace "default"/,
    );
    expect(stdout).toMatch(/unknown +Fission .*no permission to get deployments/);
    expect(code).toBe(1);
  });
});

test("console prints its URL, and a second one finds the port taken", async () => {
  const run = start(["console"]);
  try {
    await eventually(() => expect(run.stdout).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\w{32}\/\n$/));
    const url = new URL(run.stdout);
    expect(await (await fetch(url)).text()).toMatch(/^echo +node/m);
    expectOneLineError(await cli("console", "--port", url.port), 1, /Port \d+ is in use/);
  } finally {
    await stop(run);
  }
});

describe.concurrent("one line, and no stack trace, for", () => {
  test.each([
    [["logs", "no such/name"], 3, /No function "no such\/name" in namespace "default"/],
    [["source", "echo", "absent.js"], 3, /No file "absent.js"/],
    [["resume", "absent"], 3, /No trigger "absent"/],
    [["invoke", "echo", "-H", "X-Tag: a\r\nHost: b"], 1, /is not a header/],
    [["invoke", "echo", "--fission-namespace", "shop"], 4, /No ready pod.*--fission-namespace/],
  ])("%j", async (args, code, message) => {
    expectOneLineError(await cli(...args), code, message);
  });

  test("an expired credential", async () => {
    const kubeconfig = await kubeconfigWithToken(fixture, "expired", "expired");
    expectOneLineError(await cli("list", "--kubeconfig", kubeconfig), 5, /may have expired\. Log in again/);
  });

  test("a missing permission", async () => {
    expectOneLineError(
      await cli("pause", "echo", "--kubeconfig", reader),
      5,
      /reader" has no permission to get configmaps/,
    );
  });

  test("a refused port-forward", async () => {
    expectOneLineError(
      await cli("invoke", "echo", "--kubeconfig", reader),
      5,
      /no permission to use pods\/portforward/,
    );
  });

  test("a signature that the user may not make", async () => {
    const kubeconfig = await kubeconfigWithRules(fixture, "forwarder", [
      { apiGroups: ["", "fission.io"], resources: ["functions", "pods", "pods/portforward"], verbs: ["*"] },
    ]);
    expectOneLineError(
      await cli("invoke", "echo", "--kubeconfig", kubeconfig),
      5,
      /get secrets "fission-internal-auth"/,
    );
  });
});

test("list pages through 1,000 functions", async () => {
  const namespace = "many";
  await fixture.api.create("Namespace", { metadata: { name: namespace } });
  const names = Array.from({ length: 1000 }, (_, index) => `fn-${String(index).padStart(4, "0")}`);
  const spec = {
    environment: ref("absent", namespace),
    package: { packageref: ref("absent", namespace) },
    InvokeStrategy: { ExecutionStrategy: { ExecutorType: "poolmgr" } },
  };
  await Promise.all(names.map((name) => fixture.api.create("Function", { metadata: ref(name, namespace), spec })));
  const { functions } = JSON.parse((await cli("list", "--json", "-n", namespace)).stdout);
  expect(functions.map((fn: any) => fn.name)).toEqual(names);
});
