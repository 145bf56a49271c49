import { createHmac } from "node:crypto";
import { expect } from "vitest";
import { launchChromium } from "../../console/chromium";
import { ref } from "../../local/fixture";
import { bearer, type Issuer, startIssuers } from "../../support/issuer";
import { succeed } from "../../support/terraform";
import type { Example, Scenario } from "../example";
import { startPostgres } from "../postgres";

const SECRETS = ["shop-staging", "shop-staging-admins"];
let issuer: Issuer;

const order = async (example: Example, body: object, sub = "ada") => {
  const headers = bearer(await issuer.token({ sub, scope: "orders" }));
  return example.call("api/orders", { method: "POST", headers, body: JSON.stringify(body) });
};

async function orderInBrowser(example: Example): Promise<void> {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.goto(example.outputs.url);
    await page.getByLabel("Packs of tea").fill("2");
    await page.getByRole("button").click();
    await page.getByText("This route needs a bearer token.").waitFor();
    await page.getByLabel("Your JWT").fill(await issuer.token({ scope: "orders" }));
    await page.getByRole("button").click();
    await page.getByText("Order 1 costs 9.00.").waitFor();
  } finally {
    await browser.close();
  }
}

export const scenario: Scenario = {
  stack: "shop-staging",
  ownsRoot: true,

  async prepare(example) {
    await succeed(example.run("npm", "test"));
    const [{ host, port, database, user, password, stop }, issuers] = [await startPostgres(), await startIssuers()];
    example.onFinished(async () => (issuers.close(), stop()));
    issuer = issuers.named("shop");
    example.variables = { issuer: issuer.url };
    const url = `postgresql://${user}:${encodeURIComponent(password)}@${host}:${port}/${database}`;
    const data = [{ "database-url": btoa(url), "webhook-key": btoa("key") }, { grace: btoa("admin-key") }];
    for (const [index, name] of SECRETS.entries())
      await example.fixture.api.create("Secret", { metadata: ref(name), data: data[index] });
  },

  async call(example) {
    const placed = { id: 1, item: "tea", cents: 900, paid: false };
    await orderInBrowser(example);
    const statuses = [];
    for (let call = 0; call < 11; call++) statuses.push((await order(example, { item: "gold" }, "eve")).status);
    expect(statuses).toEqual([...Array(10).fill(400), 429]);

    const look = (key = "admin-key") => example.call("admin/orders/1", { headers: { "x-api-key": key } });
    expect((await look("guess")).status).toBe(401);
    const body = '{ "orderId": 1 }';
    const pay = async (key: string) => {
      const headers = {
        "content-type": "application/json",
        "x-signature": createHmac("sha256", key).update(body).digest("hex"),
      };
      return (await example.call("", { method: "POST", headers, body }, "webhook")).status;
    };
    expect([await pay("wrong"), (await look()).body]).toEqual([401, placed]);
    expect([await pay("key"), (await look()).body]).toEqual([200, { ...placed, paid: true }]);
    expect(await example.fixture.logOf("shop-staging-admin")).toContain("grace looks at order 1");
  },

  change: (example) => example.edit("libs/pricing/src/pricing/__init__.py", "450", "500"),

  async callChanged(example) {
    expect(await order(example, { item: "tea" })).toEqual({
      status: 201,
      body: { id: 2, item: "tea", cents: 500, paid: false },
    });
    // They are not the stack's, so no destroy would remove them.
    for (const name of SECRETS) await example.fixture.api.delete("Secret", ref(name));
  },
};
