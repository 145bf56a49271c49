/** The Log, Source, Traffic and Test tabs and the filter, in a real browser. Each test has functions of its own. */
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { startConsole } from "../../src/console/server";
import { ECHO, seedSchedule, sessionOf } from "../cluster/seed";
import { answering, eventually, ref } from "../local/fixture";
import { useFission } from "../support/scenario";
import { useTab } from "./browser";

const fixture = useFission();
const tab = useTab();

const PIXEL = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

test("on the Log tab two clicks or two Enters on Pause act once, and two clicks on Discard delete nothing", async () => {
  await fixture.serve("twice", { files: ECHO });
  await tab.openConsoleOf(fixture);
  await tab.holdSettling();
  const isLive = async () => Boolean(await fixture.api.get("HTTPTrigger", ref("twice")));
  const openLog = async () => (await tab.open(tab.url), await tab.follow("twice", "Log"));

  await openLog();
  await tab.clickOn(tab.button("Pause twice"), 400);
  await tab.button("Resume twice").waitFor();
  await tab.clickOn(tab.button("Resume twice"));
  expect(await isLive()).toBe(false);

  await openLog();
  await tab.clickOn(tab.page.getByLabel("Discard twice"), 100, 200);
  await tab.clickOn(tab.button("Delete for good twice"));
  expect(await fixture.api.get("ConfigMap", ref("paused-httptrigger-twice"))).toBeDefined();

  await tab.button("Resume twice").focus();
  await Promise.all([tab.page.waitForEvent("load"), tab.page.keyboard.press("Enter")]);
  await tab.button("Pause twice").press("Enter");
  await sleep(1000);
  expect(await isLive()).toBe(true);
});

test("the Log of two pods is in time order with new lines in view, in seven tabs, and says when it has stopped", async () => {
  const slow = "await new Promise((done) => setTimeout(done, Number(request.query.ms ?? 0)))";
  const log = (word: string) => `console.log("${word} " + request.query.call)`;
  await fixture.serve("pods", {
    files: answering(`(${log("begins")}, ${slow}, ${log("ends")}, "")`),
    environment: { poolsize: 2 },
  });
  const long = fixture.status("/pods?call=long&ms=4000");
  await eventually(async () => expect(await fixture.logOf("pods")).toContain("begins long"));
  await fixture.status("/pods?call=short");
  await long;
  const served = await startConsole(sessionOf(fixture));
  await tab.open(served.url);
  await tab.follow("pods", "Log");
  const { page } = tab;
  await page.getByText("ends long").waitFor();
  const texts = await page.locator(".tail code").allInnerTexts();
  expect(texts.filter((text) => /^(begins|ends) /.test(text))).toEqual([
    "begins long",
    "begins short",
    "ends short",
    "ends long",
  ]);

  const others = await Promise.all(Array.from({ length: 6 }, () => page.context().newPage()));
  for (const other of others) await other.goto(page.url());
  for (const other of others) await other.getByText("Follows live").waitFor();
  await Promise.all(others.map((other) => other.close()));
  await page.evaluate("stop()");
  for (let call = 1; call <= 40; call++) await fixture.status(`/pods?call=${call}`);
  const last = page.getByText("ends 40", { exact: true });
  await last.waitFor();
  const { y, height } = (await last.boundingBox())!;
  expect([y > 0, y + height <= page.viewportSize()!.height]).toEqual([true, true]);

  tab.expectedProblem = /ERR_CONNECTION|ERR_EMPTY/;
  await served.close();
  await page.getByText("Not following, and trying again. The console does not answer.").waitFor();
});

test("Source shows a bundle's own files or says why not, and a picture, and offers a download", async () => {
  const bundle = (map: object) => ({
    ...ECHO,
    "main.js.map": JSON.stringify({ sources: ["node_modules/a.js", "src/api.ts"], ...map }),
  });
  await Promise.all([
    fixture.serve("mapped", { files: bundle({ sourcesContent: ["theirs", "const mine = 1;"] }) }),
    fixture.serve("bare", { files: { ...bundle({}), "logo.png": PIXEL, "model.bin": "\x00\x01" } }),
  ]);
  await tab.openConsoleOf(fixture);
  await tab.follow("mapped");
  expect(await tab.region("File contents").innerText()).toBe("const mine = 1;");
  await tab.follow("← Functions", "bare");
  expect(await tab.page.getByRole("status").innerText()).toMatch(
    /a bundle of src\/api\.ts\. The package does not hold the files/,
  );
  await tab.follow(/logo\.png/);
  await eventually(async () =>
    expect(await tab.page.getByAltText("logo.png").evaluate((image: any) => image.naturalWidth)).toBe(1),
  );
  await tab.follow(/model\.bin/);
  const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.link("Download").click()]);
  expect(download.suggestedFilename()).toBe("model.bin");
  const script = await fetch(`${tab.url}functions/bare/file?path=main.js`);
  expect(script.headers.get("content-type"), "so that it cannot run in the console").toBe("application/octet-stream");
});

test("Traffic names the function whose errors have risen in the chosen time, and marks estimates", async () => {
  await Promise.all(["steady", "worse"].map((name) => fixture.serve(name, { files: ECHO })));
  const call = async (name: string, status: number, count: number) => {
    for (let done = 0; done < count; done++) await fixture.status(`/${name}?status=${status}`);
  };
  await Promise.all([call("steady", 500, 10), call("worse", 200, 10)]);
  await tab.openConsoleOf(fixture);
  await tab.follow("Traffic");
  await Promise.all([call("steady", 500, 10), call("worse", 500, 4)]);
  await tab.follow("5m");
  const rows = await tab.region("The chosen time").locator("tbody tr").allInnerTexts();
  expect(rows[0]).toMatch(/^worse\s*errors rose from 0% to 100%\s+4\s+4\s+4\s.*≈ /);
  expect(rows.find((row) => row.startsWith("steady"))).not.toContain("errors rose");
});

test("the filter finds a function by a path that it serves, and by any words of its row", async () => {
  await Promise.all([
    fixture.serve("web", { files: ECHO, route: { relativeurl: "", prefix: "/web" } }),
    fixture.serve("item", { files: ECHO, route: { relativeurl: "/items/{id}" } }),
  ]);
  await seedSchedule(fixture, "sweep", "item");
  await tab.openConsoleOf(fixture);
  const found = async (filter: string) => {
    await tab.page.getByRole("searchbox").fill(filter);
    await tab.press("Filter");
    return tab.page.locator(".name").allInnerTexts();
  };
  expect([await found("/web/orders/42"), await found("/items/42"), await found("/webs")]).toEqual([
    ["web"],
    ["item"],
    [],
  ]);
  expect(await found("GET, POST ready time sweep")).toEqual(["item"]);
});

test("Test keeps a draft, sends a # in the query, and explains a 404 for the route's own prefix", async () => {
  await fixture.serve("draft", { files: ECHO, route: { relativeurl: "", prefix: "/shop" } });
  await tab.openConsoleOf(fixture);
  await tab.follow("draft", "Test");
  const path = tab.page.getByLabel("Path and query");
  await path.fill("/?colour=#fff&size=2");
  await tab.follow("Source", "Test");
  expect(await path.inputValue()).toBe("/?colour=#fff&size=2");
  await tab.press("Send request");
  expect(JSON.parse(await tab.region("Response body").innerText()).url).toBe("/?colour=%23fff&size=2");
  await path.fill("/shop/orders?status=404");
  await tab.press("Send request");
  expect(await tab.region("Response").innerText()).toContain("/shop/orders through its route arrives as /orders");
});

test("on a phone, each tab's content starts on the first screen", async () => {
  await fixture.serve("phone", { files: ECHO });
  await Promise.all(["a", "b", "c", "d", "e"].map((name) => seedSchedule(fixture, `phone-${name}`, "phone")));
  await tab.page.setViewportSize({ width: 360, height: 640 });
  await tab.openConsoleOf(fixture);
  for (const path of ["", "/releases", "/build", "/log", "/test", "/traffic", "/invocations"]) {
    await tab.page.goto(`${tab.url}functions/phone${path}`);
    const { y } = (await tab.page.locator('nav[aria-label="Function"] + *').boundingBox())!;
    expect([path, y < 320, await tab.page.evaluate("document.documentElement.scrollWidth")]).toEqual([path, true, 360]);
  }
});
