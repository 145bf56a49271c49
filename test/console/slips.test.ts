/** Double clicks, Back, long lists and phones, in a real browser. Each test has functions of its own. */
import { expect, test } from "vitest";
import { ECHO, seedSchedule } from "../cluster/seed";
import { answering, ref } from "../local/fixture";
import { useCounter } from "../support/counter";
import { useFission } from "../support/scenario";
import { useTab } from "./browser";

const fixture = useFission();
const runs = useCounter();
const tab = useTab();

test("two clicks on Pause pause that one trigger, wherever the page then stands", async () => {
  await fixture.serve("many", { files: answering('"ok"') });
  const names = Array.from({ length: 40 }, (_, index) => `many-${10 + index}`);
  await Promise.all(names.map((name) => seedSchedule(fixture, name, "many")));
  await tab.openConsoleOf(fixture);
  const release = await tab.holdSettling();

  const clicked = { "many-12": 50, "many-20": 400, "many-33": 900 };
  for (const [name, pauseMs] of Object.entries(clicked)) {
    await tab.open(tab.url);
    await tab.clickOn(tab.button(`Pause ${name}`), pauseMs);
    await tab.clickOn(tab.button(`Resume ${name}`));
  }
  const live = (await fixture.api.list("TimeTrigger")).map(({ metadata }) => metadata.name);
  expect(names.filter((name) => !live.includes(name))).toEqual(Object.keys(clicked));

  await release();
  await tab.press("Resume many-33");
  expect(await tab.button("Pause many-33").count()).toBe(1);
});

test("a press does nothing while the page that answers the last one is still being read", async () => {
  await fixture.serve("early", { files: answering('"ok"') });
  await tab.openConsoleOf(fixture);
  // As a second click that comes when the button is there, and the end of the page is not.
  await tab.page.addInitScript(`new MutationObserver((_, observer) => {
    const button = document.querySelector('button[aria-label="Resume early"]');
    if (!button) return;
    observer.disconnect();
    addEventListener("submit", (event) => (sessionStorage.isIgnored = event.defaultPrevented));
    button.click();
  }).observe(document, { childList: true, subtree: true });`);
  await tab.press("Pause early");
  expect(await tab.page.evaluate("sessionStorage.isIgnored")).toBe("true");
});

test.each([0, 1500])("two clicks on Send run a POST that takes %i ms once, and a later one again", async (ms) => {
  const report = `await fetch("${runs.url}", { method: "POST" }).then(() => new Promise((done) => setTimeout(done, ${ms}, "")))`;
  await fixture.serve(`send-${ms}`, { files: answering(report) });
  await fixture.status(`/send-${ms}`);
  runs.take();
  await tab.openConsoleOf(fixture);
  await tab.follow(`send-${ms}`, "Test");
  await tab.page.getByLabel("Method").selectOption("POST");
  await tab.clickOn(tab.button("Send request"), 400);
  await tab.region("Response").getByText("200").first().waitFor();
  expect(runs.take()).toHaveLength(1);
  await tab.page.reload();
  await tab.press("Send request");
  expect(runs.take()).toHaveLength(1);
});

test("the Test form keeps its input through Back, Pause and errors, and sends JSON as JSON", async () => {
  await fixture.serve("form", { files: ECHO });
  await tab.openConsoleOf(fixture);
  await tab.follow("form", "Test");
  const body = tab.page.getByRole("textbox", { name: "Body" });
  expect(await tab.page.locator("#test [placeholder]").count()).toBe(0);
  await tab.page.getByLabel("Method").selectOption("POST");
  await body.fill('{"sent": 1}');
  await Promise.all([tab.page.waitForEvent("load"), tab.page.getByLabel("Path and query").press("Enter")]);
  expect(JSON.parse(await tab.region("Response body").innerText()).body).toEqual({ sent: 1 });
  await tab.follow("Source");
  await tab.page.goBack();
  expect(await body.inputValue()).toBe('{"sent": 1}');

  await body.fill("typed before Pause");
  await tab.press("Pause form");
  expect(await body.inputValue()).toBe("typed before Pause");

  await fixture.api.delete("ConfigMap", ref("paused-httptrigger-form"));
  await body.fill("typed before an error");
  await tab.press("Resume form");
  expect(await tab.page.getByRole("alert").innerText()).toContain('No HTTPTrigger "form"');
  await tab.follow("Go back");
  expect(await body.inputValue()).toBe("typed before an error");
});

test("two Set-Cookie headers stay two", async () => {
  const code = 'module.exports = async () => ({ status: 200, headers: { "set-cookie": ["a=1", "b=2"] } });';
  await fixture.serve("cookies", { files: { "main.js": code } });
  await tab.openConsoleOf(fixture);
  await tab.follow("cookies", "Test");
  await tab.press("Send request");
  await tab.region("Response").getByText("Headers").click();
  expect(await tab.region("Response headers").innerText()).toContain("set-cookie: a=1\nset-cookie: b=2");
});

test("a quiet function keeps its invocations beside a busy one, with query and source, on a phone too", async () => {
  await Promise.all(["quiet", "busy"].map((name) => fixture.serve(name, { files: answering('"ok"') })));
  await fixture.status("/quiet?item=7", { method: "POST" });
  for (let call = 0; call < 510; call++) await fixture.status("/busy");
  await tab.page.setViewportSize({ width: 360, height: 740 });
  await tab.openConsoleOf(fixture);
  await tab.follow("quiet", "Invocations");
  expect(await tab.page.locator("tbody").innerText()).toMatch(/POST \/quiet\?item=7\s+from route quiet/);
  expect(await tab.page.evaluate("document.documentElement.scrollWidth")).toBe(360);
});

test("a route's link has the router's port, a prefix shows as one, and the filter finds URLs and states", async () => {
  const route = { relativeurl: "", prefix: "/files", host: "files.example.com" };
  await Promise.all([fixture.serve("hosted", { files: ECHO, route }), fixture.serve("resting", { files: ECHO })]);
  await tab.openConsoleOf(fixture);
  const url = `http://files.example.com:${new URL(fixture.cluster.routerUrl).port}/files`;
  expect(await tab.link(`${url}/*`).getAttribute("href")).toBe(url);

  await tab.press("Pause resting");
  const found = async (filter: string) => {
    await tab.page.getByRole("searchbox").fill(filter);
    await tab.press("Filter");
    return tab.page.locator(".name").allInnerTexts();
  };
  expect(await found(url)).toEqual(["hosted"]);
  expect(await found("paused")).toContain("resting");
  expect(await found("paused")).not.toContain("hosted");
  expect(await found("ready")).toEqual(expect.arrayContaining(["hosted", "resting"]));
});

test("choosing a source file keeps that file's link in view, with the focus", async () => {
  const files = Object.fromEntries(
    Array.from({ length: 60 }, (_, index) => [`file-${10 + index}.txt`, "text\n".repeat(99)]),
  );
  await fixture.serve("files", { files: { ...ECHO, ...files } });
  await tab.openConsoleOf(fixture);
  await tab.follow("files", "file-65.txt");
  const { y } = (await tab.link("file-65.txt").boundingBox())!;
  expect([y > 0, y < tab.page.viewportSize()!.height]).toEqual([true, true]);
  expect(await tab.page.evaluate("[scrollY > 0, document.activeElement.textContent.trim()]")).toEqual([
    true,
    "file-65.txt",
  ]);
});
