/** The pages of dead letters and of runs. */
import { Router } from "express";
import { listDeadLetters, readDeadLetter, retryDeadLetters } from "../cluster/background/dead-letters";
import { cancelRun, listRuns, readRun } from "../cluster/background/runs";
import { type Context, locationOf } from "./context";
import { field } from "./requests";
import { failurePage, failuresPage } from "./views/failures";
import { runPage, runsPage } from "./views/runs";

export function backgroundRoutes(context: Context): Router {
  const { session } = context;
  const router = Router();
  router.get("/failures", async (request, response) => {
    response.send(failuresPage(locationOf(context, request), await listDeadLetters(session)).markup);
  });
  router.get("/failure", async (request, response) => {
    response.send(
      failurePage(locationOf(context, request), await readDeadLetter(session, field(request.query, "id"))).markup,
    );
  });
  router.post("/failure", async (request, response) => {
    await retryDeadLetters(session, [field(request.query, "id")]);
    response.redirect(303, `${request.baseUrl}/failures`);
  });
  router.get("/runs", async (request, response) => {
    response.send(runsPage(locationOf(context, request), await listRuns(session)).markup);
  });
  router.get("/runs/:name", async (request, response) => {
    response.send(runPage(locationOf(context, request), await readRun(session, request.params.name)).markup);
  });
  router.post("/runs/:name/cancel", async (request, response) => {
    await cancelRun(session, request.params.name);
    response.redirect(303, `${request.baseUrl}/runs/${encodeURIComponent(request.params.name)}`);
  });
  return router;
}
