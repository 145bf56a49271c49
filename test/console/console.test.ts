import { text } from "node:stream/consumers";
import type { Page } from "playwright-core";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { send, type HttpRequest } from "../../src/cluster/api/http";
import { startConsole, type RunningConsole } from "../../src/console/server";
import { ECHO, seedFailedBuild, seedJob, seedSchedule, sessionOf } from "../cluster/seed";
import { answering, eventually, ref, useCluster } from "../local/fixture";
import { useTab } from "./browser";

const SCRIPT = `</code></pre></textarea><script>document.title = "ran"</script><img src="x">`;
const MARKUP_NAME = `"><img src=x>&a=#.txt`;
const SECRET = "s3cr3t-result";

// The release whose router has no internal listener. The command line's tests cover the newest.
const fixture = useCluster({ fissionVersion: "1.22" });
let served: RunningConsole;

beforeAll(async () => {
  const files = { ...ECHO, "page.html": SCRIPT, [MARKUP_NAME]: SCRIPT, "model.bin": "\x00" };
  await Promise.all([
    fixture.serve("echo", { files }),
    fixture.serve("hello", { files: answering('"hello"') }),
    seedFailedBuild(fixture, "broken", SCRIPT),
    seedJob(fixture, "migrate", {
      outcome: "failed",
      result: SECRET,
      error: "Status 503. The response:\nlocked",
      finishedAt: "2026-01-02T03:04:05Z",
    }),
    seedSchedule(fixture, "nightly", "echo"),
  ]);
  served = await startConsole({ ...sessionOf(fixture), routerUrl: fixture.cluster.routerUrl });
});

afterAll(() => served?.close());

describe("in Chromium", () => {
  const tab = useTab();
  const { button, region, row, follow } = tab;
  let page: Page;

  beforeEach(async () => {
    ({ page } = tab);
    await tab.open(served.url);
  });

  async function expectNoInjectedMarkup(): Promise<void> {
    expect(await page.locator("body script, main img").count()).toBe(0);
    expect(await page.title()).not.toBe("ran");
  }

  test("lists functions with their state, triggers and URLs, and filters them", async () => {
    expect(await row("echo").innerText()).toMatch(/ready\s+node.*\/echo.*0 3 1 1 \*\s+nightly/s);
    expect(await row("hello").getByRole("link").last().getAttribute("href")).toBe(`${fixture.cluster.routerUrl}/hello`);
    expect(await row("broken").innerText()).toContain("failed");

    await page.getByRole("searchbox").fill("NIGHT");
    await button("Filter").click();
    await page.waitForURL(/filter=/);
    expect(await page.locator(".name").allInnerTexts()).toEqual(["echo"]);
  });

  test("shows highlighted source and marks binary files", async () => {
    await follow("echo");
    expect(await region("File contents").textContent()).toBe(ECHO["main.js"].trimEnd());
    expect(await page.locator(".hljs-keyword").allInnerTexts()).toContain("return");
    await follow(/model\.bin\s*binary/);
    expect(await page.locator(".file").innerText()).toContain("A binary file. Download it");
  });

  test("a source file, a file name and a build log that hold <script> stay text", async () => {
    await follow("echo");
    for (const file of ["page.html", MARKUP_NAME]) {
      await follow(file);
      expect(await page.locator(".file h2").textContent()).toBe(file);
      expect(await region("File contents").textContent()).toBe(SCRIPT);
      await expectNoInjectedMarkup();
    }
    await follow("← Functions", "broken", "Build log");
    expect(await region("Build log").textContent()).toContain(SCRIPT);
    await expectNoInjectedMarkup();
  });

  test("pauses a route, so that its URL gives 404, and resumes it", async () => {
    await button("Pause hello").click();
    await button("Resume hello").waitFor();
    expect(await row("hello").innerText()).toContain("paused");
    await eventually(async () => expect(await fixture.status("/hello")).toBe(404));
    await button("Resume hello").click();
    await button("Pause hello").waitFor();
    await eventually(async () => expect(await fixture.text("/hello")).toBe("hello"));
  });

  test("sends a test request, and lists it with its status and duration", async () => {
    const body = `\n${SCRIPT}\n`;
    await follow("echo", "Test");
    await page.getByLabel("Method").selectOption("POST");
    await page.getByLabel("Path and query").fill("/orders?status=418");
    await page.getByLabel("Headers").fill("X-Tag: a\nContent-Type: text/plain");
    await page.getByLabel("Body").fill(body);
    await button("Send request").click();
    const echoed = JSON.parse((await region("Response body").textContent())!);
    expect(echoed).toEqual({ method: "POST", url: "/orders?status=418", tag: "a", body });
    expect(await region("Response").innerText()).toMatch(/^418/);
    expect(await page.getByRole("textbox", { name: "Body" }).inputValue()).toBe(body);
    await expectNoInjectedMarkup();

    await page.getByRole("textbox", { name: "Headers" }).fill("no colon");
    await button("Send request").click();
    expect(await page.getByRole("alert").innerText()).toContain("is not a header");

    await follow("Invocations");
    expect(await page.locator("tbody tr").first().innerText()).toMatch(
      /418\s+echo\s+POST \/orders\?status=418\s+from invoke or Test\s+[\d.]+ m?s\s/s,
    );
  });

  test("works by keyboard alone, and keeps the focus on a switch", async () => {
    const focused = () =>
      page.evaluate<string>("document.activeElement.ariaLabel ?? document.activeElement.textContent.trim()");
    async function tabTo(name: string): Promise<void> {
      for (let presses = 0; presses < 60 && (await focused()) !== name; presses++) await page.keyboard.press("Tab");
      expect(await focused()).toBe(name);
    }
    const pressEnter = () => Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);

    await tabTo("echo");
    await pressEnter();
    await tabTo("Pause nightly");
    for (const next of ["Resume nightly", "Pause nightly"]) {
      await page.evaluate("Promise.all(document.getAnimations().map((each) => each.finished))");
      await pressEnter();
      await eventually(async () => expect(await focused()).toBe(next), 10_000);
    }
    await tabTo("page.html");
    await pressEnter();
    await tabTo("File contents");
  });

  test("follows the colour scheme, and fits a phone", async () => {
    const background = () => page.evaluate<string>("getComputedStyle(document.body).backgroundColor");
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await background()).not.toBe(light);

    await page.setViewportSize({ width: 360, height: 740 });
    for (const path of [
      "",
      "functions/echo",
      "functions/echo/test",
      "functions/broken/build",
      "functions/migrate",
      "jobs/migrate",
    ]) {
      await page.goto(served.url + path);
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
    }
  });
});

describe("over HTTP", () => {
  async function request(path: string, options: Partial<HttpRequest> = {}) {
    const response = await send(new URL(path, served.url).href, { timeout: 60_000, ...options });
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  const asBrowser = { headers: { accept: "text/html,*/*;q=0.8" } };

  test("curl gets the list as plain text", async () => {
    const { headers, body } = await request("", { headers: { accept: "*/*" } });
    expect(headers["content-type"]).toMatch(/^text\/plain/);
    expect(body).toMatch(/^FUNCTION .*\n(.*\n)*hello +node +ready /);
  });

  test("shows a Job's outcome and why it failed, and not its result", async () => {
    const pages = [request(""), request("", asBrowser), request("functions/migrate", asBrowser)];
    for (const { body } of await Promise.all(pages)) {
      expect(body).toMatch(/migrate.*failed.*2026-01-02T03:04:05Z/s);
      expect(body).toContain("Status 503. locked");
      expect(body).not.toContain(SECRET);
    }
  });

  test.each(["/", `/${"0".repeat(32)}/`, "/static/console.css"])("%s, without the token, is refused", async (path) => {
    const { status, body } = await request(path, asBrowser);
    expect([status, body]).toEqual([403, expect.stringMatching(/^The token is missing or wrong/)]);
  });

  test("another Host is refused", async () => {
    expect((await request("", { headers: { host: "localhost.example.com" } })).status).toBe(403);
  });

  test.each(["https://example.com", "http://127.0.0.1:1", "null"])("Origin %s cannot pause", async (origin) => {
    const headers = { origin, "content-type": "application/x-www-form-urlencoded" };
    expect((await request("pause", { method: "POST", headers, body: "name=echo" })).status).toBe(403);
    expect(await fixture.api.get("HTTPTrigger", ref("echo"))).toBeDefined();
  });

  test("allows only its own script, and leaks the token to no other site", async () => {
    const { headers } = await request("", asBrowser);
    expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(headers["referrer-policy"]).toBe("same-origin");
  });

  test("an unknown function is a 404 whose name stays text", async () => {
    const { status, body } = await request(`functions/${encodeURIComponent("<script>")}`, asBrowser);
    expect([status, body.includes("No function"), body.includes("<script>")]).toEqual([404, true, false]);
  });

  test("a long list comes in pages", async () => {
    const { spec } = (await fixture.api.get("Function", ref("hello")))!;
    const names = Array.from({ length: 50 }, (_, index) => `more-${index}`);
    await Promise.all(names.map((name) => fixture.api.create("Function", { metadata: ref(name), spec })));
    const counts = [];
    for (const page of [1, 2])
      counts.push((await request(`?page=${page}`, asBrowser)).body.split('class="name"').length - 1);
    expect(counts).toEqual([50, 4]);
  });
});
