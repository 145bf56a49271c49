import express, { type ErrorRequestHandler, Router } from "express";
import { packageFile } from "../base/package-file";
import { messageOf, UserError } from "../base/user-error";
import { ClusterError, hasReason } from "../cluster/api/errors";
import { servedKinds } from "../cluster/components/installation";
import { firstBuild } from "../cluster/deployed/builds";
import { readJobs } from "../cluster/deployed/jobs";
import { readInvocations } from "../cluster/deployed/local-records";
import { readOverview } from "../cluster/deployed/overview";
import { formatOverview } from "../cluster/deployed/overview-text";
import { discardPausedTrigger, pauseTrigger, resumeTrigger } from "../cluster/deployed/pause";
import { printable } from "../cluster/plain-text";
import { API_VERSION, KINDS, triggerKindOf } from "../fission/kinds";
import { backgroundRoutes } from "./background-routes";
import { type Context, locationOf, trafficPanelFor } from "./context";
import { functionRoutes } from "./function-routes";
import { backOf, field, wantsHtml } from "./requests";
import { firstBuildPage } from "./views/build";
import { jobPage } from "./views/job";
import { errorPage } from "./views/layout";
import { overviewPage } from "./views/overview";
import { trafficPage } from "./views/traffic";
import { switchId } from "./views/triggers";

const SWITCHES = { pause: pauseTrigger, resume: resumeTrigger, discard: discardPausedTrigger };

/** The console's pages and actions, relative to the token. */
export function routes(context: Context): Router {
  const { session } = context;
  const router = Router();
  router.use("/static", express.static(packageFile("src/console/static")));
  router.use(express.urlencoded({ limit: "4mb" }));
  router.use(functionRoutes(context), backgroundRoutes(context));

  router.get("/", async (request, response) => {
    const overview = await readOverview(session);
    if (!wantsHtml(request)) {
      const lines = [formatOverview(overview), ...overview.warnings.map(printable)];
      return void response.type("text").send(`${lines.join("\n")}\n`);
    }
    const hasBackgroundWork = (await servedKinds(session.cluster, API_VERSION)).includes(KINDS.Workflow.plural);
    const view = {
      filter: field(request.query, "filter"),
      page: Number(field(request.query, "page")),
      hasBackgroundWork,
    };
    response.send(overviewPage(locationOf(context, request), overview, await readInvocations(session), view).markup);
  });
  router.get("/traffic", async (request, response) => {
    response.send(trafficPage(locationOf(context, request), await trafficPanelFor(context, request)).markup);
  });
  router.get("/builds/:name", async (request, response) => {
    const { name } = request.params;
    const build = await firstBuild(session, name);
    if (!build) throw new ClusterError("not-found", `No package "${name}" in namespace "${session.namespace}".`);
    response.send(firstBuildPage(locationOf(context, request), name, build).markup);
  });
  router.get("/jobs/:name", async (request, response) => {
    const { name } = request.params;
    const job = (await readJobs(session, true)).jobs.get(name);
    if (!job) throw new ClusterError("not-found", `No run of a Job "${name}" in namespace "${session.namespace}".`);
    response.send(jobPage(locationOf(context, request), job).markup);
  });

  for (const [action, act] of Object.entries(SWITCHES)) {
    router.post(`/${action}`, async (request, response) => {
      const given = (key: string): string => field(request.query, key) || field(request.body, key);
      const { kind } = await act(session, { name: given("name"), kind: triggerKindOf(given("kind")) });
      // The fragment returns the keyboard's focus to the button, and holds off a second click: see console.css.
      const fragment = action === "discard" ? "content" : switchId({ kind, name: given("name") });
      response.redirect(303, `${request.baseUrl}${backOf(request)}#${fragment}`);
    });
  }

  router.use(() => {
    throw new ClusterError("not-found", "The console has no such page.");
  });
  router.use(((error, request, response, next) => {
    if (response.headersSent) return next(error);
    response.status(statusOf(error));
    if (wantsHtml(request))
      response.send(errorPage(locationOf(context, request), messageOf(error), backOf(request)).markup);
    else response.type("text").send(`${printable(messageOf(error))}\n`);
  }) satisfies ErrorRequestHandler);
  return router;
}

function statusOf(error: unknown): number {
  if (hasReason(error, "not-found")) return 404;
  if (hasReason(error, "forbidden")) return 403;
  if (error instanceof ClusterError) return 502;
  if (error instanceof UserError) return 400;
  // Express's own errors, such as a form that is too large, carry a status.
  return (error as { status?: number }).status ?? 500;
}
