/** The example `orders`, when things break under a run. */
import { expect, onTestFinished, test } from "vitest";
import { Example } from "../examples/example";
import { paymentFor, place, scenario } from "../examples/scenarios/orders";
import { eventually } from "../local/fixture";
import { endOf, LACKS_BACKGROUND_WORK, NEWEST } from "../support/background";
import { useCounter } from "../support/counter";
import { REAL, useFission } from "../support/scenario";

const fixture = useFission(NEWEST);
const counter = useCounter();

test.runIf(REAL && !LACKS_BACKGROUND_WORK)(
  "a run survives the loss of its worker's pod, and of the workflow controller's",
  async () => {
    const example = new Example("orders", fixture, onTestFinished);
    const held = `while ((await (await fetch("${counter.url}", { method: "POST", body: "held" })).text()) === "hold")
    await new Promise((resolve) => setTimeout(resolve, 200));\n`;
    example.edit("src/steps.ts", "  // One key holds", `${held}  // One key holds`);
    onTestFinished(async () => void (await example.destroy()));
    await example.deploy();
    await scenario.call(example);

    for (const [namespace, labelSelector] of [
      ["default", "functionName=orders-reserve"],
      ["fission", "svc=workflow"],
    ]) {
      const id = crypto.randomUUID();
      counter.take();
      counter.reply = "hold";
      const name = await place(example, id, 2);
      await eventually(() => expect(counter.take()).toContain("held"));
      const pods = await fixture.api.listMetadata("Pod", { namespace, labelSelector });
      expect(pods).not.toEqual([]);
      for (const pod of pods) await fixture.api.delete("Pod", pod, { gracePeriodSeconds: 1 });
      await eventually(async () =>
        expect(await Promise.all(pods.map((pod) => fixture.api.get("Pod", pod)))).toEqual(pods.map(() => undefined)),
      );
      counter.reply = "";
      const run = await endOf(fixture, name);
      expect(run.phase).toBe("Succeeded");
      expect(run.steps.filter(({ outcome }) => outcome === "succeeded").map((step) => step.name)).toEqual([
        "charge",
        "reserve",
        "email",
      ]);
      expect(await paymentFor(example, id)).toEqual({ cents: 900, status: "charged" });
    }
    expect((await example.plan()).text).toContain("No changes.");
  },
);
