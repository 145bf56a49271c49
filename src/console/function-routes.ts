/** The tabs of one function's page. */
import { posix } from "node:path";
import { type Request, type RequestHandler, Router } from "express";
import { UserError } from "../base/user-error";
import { ClusterError } from "../cluster/api/errors";
import { latestBuild } from "../cluster/deployed/builds";
import { findFunction, type FissionFunction } from "../cluster/deployed/functions";
import { readInvocations } from "../cluster/deployed/local-records";
import { type FunctionSummary, readOverview } from "../cluster/deployed/overview";
import { releasesOf } from "../cluster/deployed/releases";
import { readSource } from "../cluster/deployed/source";
import { type Context, locationOf, trafficPanelFor } from "./context";
import { html, type Html } from "./html";
import { logLines } from "./log-lines";
import { field, testFormOf } from "./requests";
import { Rollbacks } from "./rollbacks";
import { buildPanel } from "./views/build";
import { functionPage, type Tab } from "./views/function";
import { invocationsPanel } from "./views/invocations";
import { functionHref, type PageLocation } from "./views/layout";
import { logPanel } from "./views/log";
import { notice } from "./views/parts";
import { releasesPanel } from "./views/releases";
import { isPictureName, sourcePanel } from "./views/source";
import { testPanel } from "./views/test";

type Panel = (given: {
  request: Request;
  location: PageLocation;
  fn: FissionFunction;
  summary: FunctionSummary;
}) => Html | Promise<Html>;

export function functionRoutes(context: Context): Router {
  const { session, bench } = context;
  const router = Router();
  const rollbacks = new Rollbacks(session);

  const render = async (request: Request, tab: Tab, panel: Panel): Promise<Html> => {
    const location = locationOf(context, request);
    const fn = await findFunction(session, field(request.params, "name"));
    const overview = await readOverview(session, { only: fn });
    const summary = overview.functions[0]!;
    // The triggers stay usable when only the panel fails.
    const content = await Promise.resolve(panel({ request, location, fn, summary })).catch((error) => {
      if (error instanceof UserError) return notice("bad", error.message);
      throw error;
    });
    return functionPage(location, summary, overview.warnings, tab, content);
  };
  const show =
    (tab: Tab, panel: Panel): RequestHandler =>
    async (request, response) =>
      void response.send((await render(request, tab, panel)).markup);

  router.get(
    "/functions/:name",
    show("source", async ({ request, location, fn, summary }) =>
      sourcePanel(location, summary, await readSource(session, fn), field(request.query, "file")),
    ),
  );
  router.get(
    "/functions/:name/build",
    show("build", async ({ fn }) => buildPanel(await latestBuild(session, fn))),
  );
  router.get("/functions/:name/file", async (request, response) => {
    const wanted = field(request.query, "path");
    const { files } = await readSource(session, await findFunction(session, request.params.name));
    const file = files.find(({ path }) => path === wanted);
    if (!file) throw new ClusterError("not-found", `The package has no file "${wanted}".`);
    // The console's pages may run its own scripts, so no file may pass for one, or for a page.
    response.attachment(posix.basename(wanted)).set("content-security-policy", "default-src 'none'; sandbox");
    (isPictureName(wanted) ? response : response.type("bin")).send(file.bytes);
  });
  router.get(
    "/functions/:name/releases",
    show("releases", async ({ location, fn, summary: { name } }) => {
      const warnings = rollbacks.warningsOf(name).map((warning) => notice("busy", warning));
      return html`${warnings}${releasesPanel(location, name, await releasesOf(session.cluster, fn))}`;
    }),
  );
  router.post("/functions/:name/rollback", async (request, response) => {
    const { name } = request.params;
    await rollbacks.run(name, Number(field(request.query, "to")));
    response.redirect(303, `${functionHref(locationOf(context, request), name)}/releases#content`);
  });
  router.get(
    "/functions/:name/log",
    show("log", ({ location, summary }) => logPanel(location, summary.name)),
  );
  router.post("/functions/:name/log", async (request, response) => {
    response.json(await logLines(session, request.params.name, field(request.body, "cursor")));
  });
  router.get(
    "/functions/:name/traffic",
    show("traffic", ({ request, summary }) => trafficPanelFor(context, request, summary.name)),
  );
  router.get(
    "/functions/:name/invocations",
    show("invocations", async ({ location, summary }) =>
      invocationsPanel(location, await readInvocations(session, summary.name)),
    ),
  );
  router.get(
    "/functions/:name/test",
    show("test", ({ location, summary }) => testPanel(location, summary, bench.stateOf(summary.name))),
  );
  router.post("/functions/:name/test", async (request, response) => {
    const { name } = request.params;
    await bench.send(name, testFormOf(request), field(request.body, "page"));
    response.redirect(303, `${functionHref(locationOf(context, request), name)}/test#response`);
  });
  return router;
}
