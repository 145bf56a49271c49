/** Runs and dead letters in a browser. */
import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { listDeadLetters } from "../../src/cluster/background/dead-letters";
import { sessionOf } from "../cluster/seed";
import { eventually } from "../local/fixture";
import { endOf, handling, LACKS_BACKGROUND_WORK, NEWEST, posting } from "../support/background";
import { useCounter } from "../support/counter";
import { useFission } from "../support/scenario";
import { useTab } from "./browser";

const fixture = useFission(NEWEST);
const counter = useCounter();
const tab = useTab();
const { Step } = fission;
const MARKUP = "<img src=x>";

test.skipIf(LACKS_BACKGROUND_WORK)(
  "a run is a diagram with each step's input and error, and a dead letter is sent again",
  async () => {
    const project = fixture.project("pages", { applier: "kubectl" });
    const { id } = project;
    await project.deploy((stack) => {
      const echo = handling(stack, "echo", "return { status: 200, body: request.body };");
      const picky = handling(
        stack,
        "picky",
        'return (await (await report("")).text()) ? { status: 200 } : { status: 422, body: request.body };',
        {},
        counter.url,
      );
      picky.addRoute(`/${id}/later`, { async: true });
      const steps = [
        Step.choice([{ when: { path: "$.waits", equals: true }, steps: [Step.wait(3600)] }]),
        Step.parallel([[Step.call(echo)], [Step.call(echo)]], { result: "$.both" }),
        Step.call(picky, { catch: [{ steps: [Step.call(echo, { name: "refund" }), Step.fail()] }] }),
        Step.call(echo, { name: "email" }),
      ];
      new fission.Workflow(stack, "flow", { steps }).addRoute(`/${id}`);
    });
    const start = async (input: object): Promise<string> =>
      JSON.parse(await fixture.text(`/${id}`, posting(input))).run;
    const [failed, waiting] = [await start({ note: MARKUP }), await start({ waits: true })];
    await endOf(fixture, failed);
    await tab.openConsoleOf(fixture);
    const { page } = tab;
    await tab.follow("Runs", failed);
    const boxes = await page.getByRole("group", { name: "Steps" }).locator("title").allTextContents();
    expect(boxes.sort()).toEqual([
      "choice: succeeded",
      "email: not reached",
      "fail: failed",
      "parallel: succeeded",
      "picky: failed",
      "refund: succeeded",
      "wait: not reached",
    ]);
    expect(await page.getByRole("region", { name: /picky: error$/ }).innerText()).toContain(MARKUP);
    await tab.follow("← Runs", waiting);
    await page.getByLabel(`Cancel ${waiting}`).click();
    await tab.press("End this run");
    expect((await endOf(fixture, waiting)).phase).toBe("Cancelled");

    const letters = async () =>
      (await listDeadLetters(sessionOf(fixture))).filter((letter) => letter.function === `${id}-picky`);
    await fixture.status(`/${id}/later`, posting({ note: MARKUP }));
    await eventually(async () => expect(await letters()).toHaveLength(1));
    const [letter] = await letters();
    await tab.open(tab.url);
    await tab.follow("Failures", letter.id);
    expect(await tab.region("Request").innerText()).toContain(MARKUP);
    counter.take();
    counter.reply = "now";
    await page.getByLabel(`Send ${letter.id} again`).click();
    await tab.press(`Call ${id}-picky with it`);
    await eventually(() => expect(counter.take()).toHaveLength(1));
    expect(await letters()).toEqual([]);
  },
);
