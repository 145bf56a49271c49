import { expect, test } from "vitest";
import * as fission from "../../constructs";
import { useTab } from "../console/browser";
import { saying } from "../support/objects";
import { useFission } from "../support/scenario";

const fixture = useFission();
const tab = useTab();

test("the console lists releases, rolls back only on a second, deliberate click, and ships again", async () => {
  const project = fixture.project("button");
  const { id } = project;
  for (const word of ["one", "two"])
    await project.deploy((stack) => {
      const environment = new fission.Environment(stack, "node", { runtime: fission.Runtime.NODE, poolSize: 2 });
      new fission.Function(stack, "api", { environment, code: saying(`"${word}"`) }).addRoute(`/${id}`);
    });
  await tab.openConsoleOf(fixture);
  await tab.follow(`${id}-api`, "Releases");
  const list = tab.page.getByRole("list", { name: "Releases" });
  expect(await list.innerText()).toMatch(/Release 2\s+main\.js changed.*current\s+Release 1\s+first release/s);

  await tab.page.getByLabel("Roll back to release 1").click();
  expect(await fixture.text(`/${id}`)).toBe("two");
  await tab.press("Serve the code of release 1");
  expect(await fixture.text(`/${id}`)).toBe("one");
  expect(await tab.page.locator("main").innerText()).toMatch(/rolled back.*It is rolled back to release 1.*Release 3/s);
  await tab.follow("Source");
  expect(await tab.region("File contents").innerText()).toContain('"one"');
  expect(await tab.stateOf(`${id}-api`)).toBe("busy: rolled back");

  await tab.follow(`${id}-api`, "Releases");
  await tab.page.getByLabel("Ship again to release 2").click();
  await tab.press("Serve the code of release 2");
  expect([await fixture.text(`/${id}`), await tab.stateOf(`${id}-api`)]).toEqual(["two", "good: ready"]);
});
