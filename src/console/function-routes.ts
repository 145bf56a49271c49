/** The tabs of one function's page. */
import { type Request, type RequestHandler, Router } from "express";
import { latestBuild } from "../cluster/builds";
import { findFunction, type FissionFunction } from "../cluster/functions";
import { type FunctionSummary, readInventory } from "../cluster/inventory";
import { readInvocations } from "../cluster/local-records";
import { readSource } from "../cluster/source";
import { UserError } from "../user-error";
import { type Context, placeOf, trafficPanelFor } from "./context";
import type { Html } from "./html";
import { streamLog } from "./log-stream";
import { field, testFormOf } from "./requests";
import { buildPanel } from "./views/build";
import { functionPage, type Tab } from "./views/function";
import { invocationsPanel } from "./views/invocations";
import { functionHref, type Place } from "./views/layout";
import { logPanel } from "./views/log";
import { notice } from "./views/parts";
import { sourcePanel } from "./views/source";
import { testPanel } from "./views/test";

type Panel = (given: {
  request: Request;
  place: Place;
  fn: FissionFunction;
  summary: FunctionSummary;
}) => Html | Promise<Html>;

export function functionRoutes(context: Context): Router {
  const { session, bench } = context;
  const router = Router();

  const render = async (request: Request, tab: Tab, panel: Panel): Promise<{ fn: FissionFunction; page: Html }> => {
    const place = placeOf(context, request);
    const fn = await findFunction(session, field(request.params, "name"));
    const inventory = await readInventory(session, { only: fn });
    const summary = inventory.functions[0]!;
    // The triggers stay usable when only the panel fails.
    const content = await Promise.resolve(panel({ request, place, fn, summary })).catch((error) => {
      if (error instanceof UserError) return notice("bad", error.message);
      throw error;
    });
    return { fn, page: functionPage(place, summary, inventory.warnings, tab, content) };
  };
  const show =
    (tab: Tab, panel: Panel): RequestHandler =>
    async (request, response) =>
      void response.send((await render(request, tab, panel)).page.markup);

  router.get(
    "/functions/:name",
    show("source", async ({ request, place, fn, summary }) =>
      sourcePanel(place, summary, await readSource(session, fn), field(request.query, "file")),
    ),
  );
  router.get(
    "/functions/:name/build",
    show("build", async ({ fn }) => buildPanel(await latestBuild(session, fn))),
  );
  router.get("/functions/:name/log", async (request, response) => {
    const { fn, page } = await render(request, "log", logPanel);
    await streamLog(session, fn, page, response);
  });
  router.get(
    "/functions/:name/traffic",
    show("traffic", ({ request, summary }) => trafficPanelFor(context, request, summary.name)),
  );
  router.get(
    "/functions/:name/invocations",
    show("invocations", async ({ place, summary }) =>
      invocationsPanel(place, await readInvocations(session, summary.name)),
    ),
  );
  router.get(
    "/functions/:name/test",
    show("test", ({ place, summary }) => testPanel(place, summary, bench.stateOf(summary.name))),
  );
  router.post("/functions/:name/test", async (request, response) => {
    const { name } = request.params;
    await bench.send(name, testFormOf(request), field(request.body, "page"));
    response.redirect(303, `${functionHref(placeOf(context, request), name)}/test#response`);
  });
  return router;
}
