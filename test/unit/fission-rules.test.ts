import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { signature } from "../../src/fission/components/signing";
import { cronProblem, nextFiring } from "../../src/fission/events/cron";
import { compileTemplate, pathProblem, type Route, routesConflict } from "../../src/fission/events/routes";
import { defaultName, shorten } from "../../src/fission/names";
import { millicores } from "../../src/fission/quantities";
import { Release } from "../../src/fission/releases";
import { isCron } from "../../src/local/stand-ins/admission/cron";

describe("default names", () => {
  const paths = fc.oneof(
    fc.string({ unit: "grapheme", maxLength: 120, size: "max" }),
    fc.string({ maxLength: 120, size: "max" }),
  );

  test("are valid for a Service, whatever the path", () => {
    const property = fc.property(paths, fc.integer({ min: 20, max: 63 }), (path, limit) => {
      const name = defaultName(path, limit);
      expect(name).toMatch(/^[a-z]([-a-z0-9]*[a-z0-9])?$/);
      expect(name.length).toBeLessThanOrEqual(limit);
      expect(defaultName(path.normalize("NFD"), limit)).toBe(name);
    });
    fc.assert(property, { seed: 3, numRuns: 2000 });
  });

  test("stay distinct when they are shortened", () => {
    const ends = fc.uniqueArray(fc.stringMatching(/^[a-z0-9]{1,20}$/), { minLength: 2, maxLength: 2 });
    const property = fc.property(ends, ([a, b]) => {
      const start = "stack-".repeat(12);
      expect(defaultName(start + a, 63)).not.toBe(defaultName(start + b, 63));
      expect(shorten(start + a, 33)).not.toBe(shorten(start + b, 33));
    });
    fc.assert(property, { seed: 4, numRuns: 500 });
  });

  test("follow the rule that users' clusters already hold", () => {
    const paths = [
      "shop/OrderAPIHandler",
      "Prod/crème_brûlée",
      "2024/x",
      "app/注文",
      "app/返品",
      `app/${"long".repeat(20)}`,
    ];
    expect(paths.map((path) => defaultName(path, 42))).toMatchInlineSnapshot(`
      [
        "shop-order-api-handler",
        "prod-creme-brulee",
        "x-2024-x",
        "app-b300c305",
        "app-36aa08a7",
        "app-longlonglonglonglonglonglongl-c16c7460",
      ]
    `);
  });
});

test.each([0, -1, 0.0001, "0.5m", "1e3", "1 ", "m", "", 1000, NaN, "2Gi"])("%j is no amount of CPU", (cpu) => {
  expect(millicores(cpu)).toBeUndefined();
});

describe("cron", () => {
  test.each([
    ["*/15 * * * *", "2026-03-04T10:15:00"],
    ["30 * * * * *", "2026-03-04T10:07:30"],
    ["0-10,5 11 * * ?", "2026-03-04T11:00:00"],
    ["0 9 * JAN-MAR mon,FRI", "2026-03-06T09:00:00"],
    ["@midnight", "2026-03-05T00:00:00"],
    ["@every 1h30m", "2026-03-04T11:37:00"],
    ["CRON_TZ=Asia/Tokyo 0 9 * * *", "2026-03-05T00:00:00"],
  ])("%s next fires at %s", (cron, expected) => {
    expect(nextFiring(cron, new Date("2026-03-04T10:07:00Z"))).toEqual(new Date(`${expected}Z`));
  });

  test.each([
    ["* * * *", /4 fields/],
    ["0 0 0 * * * 2030", /7 fields/],
    ["61 * * * *", /61/],
    ["0 0 * * 7", /Sunday as 0/],
    ["0 0 * * 5-7", /Sunday as 0/],
    ["0 0 L * *", /no L, W, H or #/],
    ["0 0 * * 1#2", /no L, W, H or #/],
    ["0 0 31 2 *", /day of month/],
    ["@reboot", /descriptors are/],
    ["@every 1d", /no unit for days/],
    ["@every 10ms", /shortest interval/],
    ["TZ=Mars/Base @daily", /time zone/],
  ])("%s is refused", (cron, problem) => expect(cronProblem(cron)).toMatch(problem));

  test("the library accepts no schedule that the stand-in refuses", () => {
    const value = fc.oneof(fc.integer({ min: 0, max: 13 }).map(String), fc.constantFrom("31", "59", "mon", "DEC", "L"));
    const range = fc.oneof(
      fc.constantFrom("*", "?"),
      value,
      fc.tuple(value, value).map((ends) => ends.join("-")),
    );
    const item = fc.tuple(range, fc.constantFrom("", "", "", "/2", "/0", "/90")).map((parts) => parts.join(""));
    const field = fc.array(item, { minLength: 1, maxLength: 2 }).map((items) => items.join(","));
    const property = fc.property(field, fc.nat(5), (text, index) => {
      const cron = Array(6).fill("*").with(index, text).join(" ");
      expect(cronProblem(cron) !== undefined || isCron(cron), cron).toBe(true);
    });
    fc.assert(property, { seed: 5, numRuns: 1000 });
  });
});

describe("routes", () => {
  test("a template matches whole paths and names its variables", () => {
    const template = compileTemplate("/v1.0/{user}/{code:[a-z]{2,3}}");
    expect({ ...template.exec("/v1.0/ada/en")?.groups }).toEqual({ user: "ada", code: "en" });
    expect(["/v1x0/ada/en", "/v1.0/a/b/en", "/v1.0/ada/en/"].some((path) => template.test(path))).toBe(false);
  });

  test.each([
    "hello",
    "/a?b=1",
    "/a/../b",
    "/a//b",
    "/readyz",
    "/fission-function/x",
    "/{a",
    "/{user-id}",
    "/{a}/{a}",
    "/{a:[}",
    "/{a:(x|y)}",
  ])("the path %s is refused", (path) => expect(pathProblem(path)).toBeDefined());

  test.each(["/", "/a/", "/café menu", "/{id:[0-9]?}", "/{a:(?:x|y)}", "/{rest:.*}"])(
    "the path %s is accepted",
    (path) => {
      expect(pathProblem(path)).toBeUndefined();
    },
  );

  // `GET host/path`, where a trailing * makes a prefix.
  const route = (text: string): Route => {
    const [, methods = "GET", host, path, star] = /^(?:(\S+) )?([^/]*)(\/.*?)(\*?)$/.exec(text)!;
    return { methods: methods.split(","), host, path, isPrefix: star === "*" };
  };

  test.each([
    ["/a", "/a", true, true],
    ["GET,PUT /a", "PUT /a", true, true],
    ["GET /a", "POST /a", false, false],
    ["/a", "/a/", false, false],
    ["/u/{id}", "/u/me", true, true],
    ["/u/{id:[0-9]+}", "/u/me", false, false],
    ["/u/{id}", "/u/{name}", true, true],
    ["/u/{id}", "/{kind}/7", true, true],
    ["/u/{id}", "/u/{id}/posts", false, false],
    ["/a*", "/a*", true, true],
    ["/a*", "/ab", false, false],
    ["/a*", "/a/b", true, false],
    ["/a*", "/a/b*", true, false],
    ["x.example/a", "/a", true, false],
    ["x.example/a", "y.example/a", false, false],
  ])("%s and %s conflict: on 1.25 %s, on 1.26 %s", (a, b, before, after) => {
    for (const [left, right] of [
      [a, b],
      [b, a],
    ]) {
      expect(["1.25", "1.26"].map((version) => routesConflict(route(left), route(right), Release.of(version)))).toEqual(
        [before, after],
      );
    }
  });
});

test("a signature is the one that Fission's own hmac package gives", () => {
  const request = {
    method: "POST",
    uri: "/fission-function/shop/migrate?x=1",
    bodyHash: "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824",
  };
  expect(signature("0123456789abcdef0123456789abcdef", "router-internal", request, 1_800_000_059)).toBe(
    "869ffeaf8324d4107c58d02556ffbb73669b72286c18e15def1d20b8451d20c3",
  );
  expect(signature("0123456789abcdef0123456789abcdef", "storagesvc", request, 1_800_000_059)).toBe(
    "40a8a38b1c845d3445e44db0702b24b2aed2dac1342835f408bfe38e72b9b325",
  );
});
