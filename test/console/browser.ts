/** A page of Chromium for each test, which may ask nothing of any other site and must have no complaint. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished } from "vitest";
import { type ConsoleOptions, startConsole } from "../../src/console/server";
import { sessionOf } from "../cluster/seed";
import type { Fixture } from "../local/fixture";
import { launchChromium } from "./chromium";

export class Tab {
  page!: Page;
  /** The console's own. */
  url = "";
  /** What this test makes the browser complain of. */
  expectedProblem?: RegExp;

  link = (name: string | RegExp): Locator => this.page.getByRole("link", { name, exact: true }).first();
  button = (name: string): Locator => this.page.getByRole("button", { name, exact: true });
  region = (name: string): Locator => this.page.getByRole("region", { name, exact: true });
  row = (name: string): Locator =>
    this.page.locator(".functions > li", { has: this.page.getByText(name, { exact: true }) });

  async open(url: string): Promise<void> {
    await this.page.goto((this.url = url));
  }

  /** Starts a console that lasts for the test. */
  async openConsoleOf(fixture: Fixture, options: Partial<ConsoleOptions> = {}): Promise<void> {
    const served = await startConsole({ ...sessionOf(fixture), routerUrl: fixture.cluster.routerUrl, ...options });
    onTestFinished(() => served.close());
    await this.open(served.url);
  }

  follow = async (...names: (string | RegExp)[]): Promise<void> => {
    for (const name of names) await this.link(name).click();
    await this.page.waitForLoadState();
  };

  /** Presses a button, and waits for the page that answers. */
  async press(name: string): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.button(name).click()]);
  }

  /** Clicks once, and again after each pause, with the mouse alone: it stays where it is whatever the page does. */
  async clickOn(target: Locator, ...pausesMs: number[]): Promise<void> {
    await target.scrollIntoViewIfNeeded();
    const { x, y, width, height } = (await target.boundingBox())!;
    const click = () => this.page.mouse.click(x + width / 2, y + height / 2);
    await Promise.all([click(), ...pausesMs.map((ms) => sleep(ms).then(click))]);
    await sleep(1500);
    await this.page.waitForLoadState();
  }

  /** An animation times the second in which a press is ignored. Stopped, a busy machine cannot outlast it. */
  async holdSettling(): Promise<() => Promise<unknown>> {
    const devtools = await this.page.context().newCDPSession(this.page);
    await devtools.send("Animation.enable");
    await devtools.send("Animation.setPlaybackRate", { playbackRate: 0 });
    return () => devtools.send("Animation.setPlaybackRate", { playbackRate: 1 });
  }

  /** Loads the list anew, and gives a row's state with its tone, as in `bad: cannot load`. */
  async stateOf(name: string): Promise<string> {
    await this.page.goto(this.url);
    const badge = this.row(name).locator(".facts .badge");
    return `${(await badge.getAttribute("class"))!.replace("badge ", "")}: ${await badge.innerText()}`;
  }
}

export function useTab(): Tab {
  const tab = new Tab();
  let browser: Browser;
  let problems: string[];
  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser?.close());
  beforeEach(async () => {
    tab.page = await (await browser.newContext()).newPage();
    tab.expectedProblem = undefined;
    tab.page.setDefaultTimeout(120_000);
    problems = [];
    tab.page.on("request", (request) => request.url().startsWith(tab.url) || problems.push(request.url()));
    // A test that expects an error page checks it itself.
    tab.page.on("console", (message) => /status of 40[04]/.test(message.text()) || problems.push(message.text()));
  });
  afterEach(async () => {
    await tab.page.context().close();
    expect(problems.filter((problem) => !tab.expectedProblem?.test(problem))).toEqual([]);
  });
  return tab;
}
