/** The router keeps its connections to a Deployment's old pods, and a slow call hides one from the deploy. */
import { setTimeout as sleep } from "node:timers/promises";
import type { TerraformStack } from "cdktf";
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { eventually } from "../local/fixture";
import { documentedDeployer } from "../support/deployer";
import { folder } from "../support/files";
import { REAL, useFission } from "../support/scenario";

const fixture = useFission();
const SECONDS = 5;

/** A function that answers `word` after as many seconds as its query says. */
type Slow = (stack: TerraformStack, word: string) => Pick<fission.Function, "addRoute">;

const running =
  (runtime: fission.Runtime, files: (word: string) => Record<string, string>, props = {}): Slow =>
  (stack, word) =>
    new fission.Function(stack, "api", {
      environment: new fission.Environment(stack, "env", { runtime, poolSize: 0 }),
      code: fission.Code.fromDirectory(folder(files(word))),
      executor: fission.Executor.deployment({ minScale: 1, maxScale: 1 }),
      timeoutSeconds: 4 * SECONDS,
      ...props,
    });

const node = running(fission.Runtime.NODE, (word) => ({
  "main.js": `module.exports = async ({ request }) => {
    await new Promise((resolve) => setTimeout(resolve, 1000 * request.query.seconds));
    return { status: 200, body: "${word}" };
  };`,
}));

const stream = running(
  fission.Runtime.NODE,
  (word) => ({
    "main.js": `module.exports = ({ request, response }, _) => {
      response.write("${word}");
      setTimeout(() => response.end(), 1000 * request.query.seconds);
    };`,
  }),
  { streaming: {}, timeoutSeconds: undefined },
);

const flask = running(fission.Runtime.PYTHON, (word) => ({
  "main.py": `import time, flask\ndef main():\n    time.sleep(float(flask.request.args["seconds"]))\n    return "${word}"\n`,
}));

const fastApi = running(fission.Runtime.PYTHON_FASTAPI, (word) => ({
  "main.py": `import asyncio, fastapi
async def main(request):
    await asyncio.sleep(float(request.query_params["seconds"]))
    return fastapi.Response("${word}")
`,
}));

const go = running(fission.Runtime.GO, (word) => ({
  "go.mod": "module slow\n",
  "main.go": `package main
import ("net/http"; "time")
func Handler(w http.ResponseWriter, r *http.Request) {
  pause, _ := time.ParseDuration(r.URL.Query().Get("seconds") + "s")
  time.Sleep(pause)
  w.Write([]byte("${word}"))
}
`,
}));

const container: Slow = (stack, word) => {
  const server = `require("http").createServer(({ url }, response) => {
    setTimeout(() => response.end("${word}"), 1000 * url.split("=")[1]);
  }).listen(8080)`;
  const image = "node:22.20.0-alpine3.22";
  return new fission.ContainerFunction(stack, "api", { image, port: 8080, command: ["node", "-e", server] });
};

const KINDS: [string, Slow, lackedRight?: string][] = [
  ["Node", node],
  ["Node, whose pods the deployer cannot look into", node, "pods/exec"],
  ["a stream", stream],
  ["Flask", flask],
  ["FastAPI", fastApi],
  ["Go", go],
  ["a container", container],
];

// The local router treats every runtime alike.
test.for(REAL ? KINDS : KINDS.slice(0, 1))(
  "no slow call fails, and no later one runs the old code of %s",
  async ([, slow, lackedRight]) => {
    const project = fixture.project("slow");
    const kubeconfigPath = await documentedDeployer(fixture, project.id, lackedRight);
    project.options = { ...project.options, kubeconfigPath, verify: true };
    const deploy = (word: string) =>
      project.deploy((stack) => void slow(stack, word).addRoute(`/${project.id}`, { methods: ["POST"] }));
    const call = async (seconds: number): Promise<string> => {
      const response = await fixture.fetch(`/${project.id}?seconds=${seconds}`, { method: "POST" });
      return `${response.status} ${await response.text()}`;
    };
    await deploy("old");
    await eventually(async () => expect(await call(0)).toBe("200 old"));

    const [during, later]: [string[], string[]] = [[], []];
    let isDeploying = true;
    // Out of step, so that at any moment most connections are busy.
    const callers = [0, 1, 2].map(async (index, _, { length }) => {
      await sleep((1000 * SECONDS * index) / length);
      while (isDeploying) {
        during.push(await call(SECONDS));
        await sleep(20);
      }
      later.push(await call(0));
    });
    await Promise.all([deploy("new").finally(() => (isDeploying = false)), ...callers]);
    expect(later).toEqual(["200 new", "200 new", "200 new"]);
    expect(during.filter((answer) => !["200 old", "200 new"].includes(answer))).toEqual([]);
    expect(during).toContain("200 old");
  },
);
