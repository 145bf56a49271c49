/** Finding a request, across functions and languages. */
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { useTab } from "../console/browser";
import { eventually } from "../local/fixture";
import { useFission } from "../support/scenario";
import { tool } from "../support/tools";

const fixture = useFission();
const tab = useTab();
const { Code, Runtime } = fission;

const TRACE = "0af7651916cd43dd8448eb211c80319c";
const linesOf = async (...args: string[]) =>
  (await tool(fixture, "logs", "--json", ...args))
    .split("\n")
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line));

test("one request's lines are found by its id or its trace, from Node through Python and back", async () => {
  const project = fixture.project("traced");
  const { id } = project;
  await project.deploy((stack) => {
    const [node, python] = [Runtime.NODE, Runtime.PYTHON].map(
      (runtime, index) => new fission.Environment(stack, `env${index}`, { runtime, poolSize: 1 }),
    );
    const script = (body: string) =>
      Code.fromInline(`module.exports = async ({ request }) => { ${body}; return { status: 200 }; };`, "main.js");
    const last = new fission.Function(stack, "last", {
      environment: node,
      code: script('console.log(JSON.stringify({ said: "last " + request.query.who }))'),
    });
    const middle = new fission.Function(stack, "middle", {
      environment: python,
      calls: { URL: last },
      code: Code.fromInline(
        'import os, flask, requests\ndef main():\n    print("said middle", flask.request.args["who"], flush=True)\n    return requests.get(os.environ["URL"], params=flask.request.args).text\n',
        "main.py",
      ),
    });
    const body =
      'console.log("said first " + request.body.who); await fetch(`${process.env.URL}?who=${request.body.who}`)';
    new fission.Function(stack, "first", { environment: node, calls: { URL: middle }, code: script(body) }).addRoute(
      `/${id}`,
      {
        methods: ["POST"],
      },
    );
  });
  const call = async (who: string, more = {}) => {
    const headers = { "content-type": "application/json", ...more };
    const response = await fixture.fetch(`/${id}`, { method: "POST", headers, body: JSON.stringify({ who }) });
    return response.headers.get("x-fission-request-id")!;
  };
  const ada = await call("ada");
  await call("bob", { traceparent: `00-${TRACE}-b7ad6b7169203331-01` });
  const said = async (...args: string[]) =>
    (await linesOf("--grep", "SAID", ...args)).map((line) => `${line.function.replace(id, "")} ${line.text}`);
  const story = (who: string) => [
    `-first said first ${who}`,
    `-middle said middle ${who}`,
    `-last {"said":"last ${who}"}`,
  ];
  await eventually(async () => expect(await said("--request", TRACE)).toEqual(story("bob")));
  expect(await said("--request", ada)).toEqual(story("ada"));
  expect(await said("--all", "--since", "15m", "--tail", "4")).toEqual([story("ada")[2], ...story("bob")]);
  expect(await tool(fixture, "logs", `${id}-first`, "--request", ada.slice(0, 8), "--grep", "said")).toMatch(
    new RegExp(`^\\d{4}-\\S+Z ${id}-first \\[${ada.slice(0, 8)}\\] said first ada\\n$`),
  );
  expect(await tool(fixture, "logs", "--all", "--since", "2999-01-01T00:00:00Z")).toContain("only in a log store");

  await tab.openConsoleOf(fixture);
  await tab.follow(`${id}-middle`);
  expect(await tab.page.locator(".details").innerText()).toMatch(new RegExp(`Called by\\s+${id}-first`));
  expect(await tab.region("Triggers").innerText()).toContain(`calls from ${id}-first`);
  await tab.region("Triggers").getByText("Pause", { exact: true }).click();
  expect(await tab.region("Triggers").innerText()).toContain(`The calls that ${id}-first makes here will get 404.`);
});

test("what a container wrote before it crashed is in its log, and list says that it has", async () => {
  const project = fixture.project("crashes");
  const name = `${project.id}-api`;
  await project.deploy((stack) => {
    const environment = new fission.Environment(stack, "node", { runtime: Runtime.NODE, poolSize: 1 });
    const source =
      'module.exports = async () => (console.log("last " + "words"), setTimeout(process.exit, 300, 3), { status: 200 });';
    new fission.Function(stack, "api", { environment, code: Code.fromInline(source, "main.js") }).addRoute(
      `/${project.id}`,
    );
  });
  expect(await fixture.status(`/${project.id}`)).toBe(200);
  await eventually(async () =>
    expect((await fixture.podsOf(name))[0].status!.containerStatuses!.some(({ restartCount }) => restartCount)).toBe(
      true,
    ),
  );
  expect((await linesOf(name)).filter(({ text }) => text === "last words")).toHaveLength(1);
  expect(await tool(fixture, "list")).toMatch(
    new RegExp(`${name} +node +crashed.*ended with status 3.*last words`, "s"),
  );
  await tool(fixture, "restart", name);
  await eventually(async () => expect(await tool(fixture, "list")).toMatch(new RegExp(`${name} +node +ready`)));
});
