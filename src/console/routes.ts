import express, { Router, type ErrorRequestHandler, type Request, type Response } from "express";
import { latestBuild } from "../cluster/builds";
import { ClusterError, hasReason } from "../cluster/errors";
import { findFunction, type FissionFunction } from "../cluster/functions";
import { type FunctionSummary, readInventory } from "../cluster/inventory";
import { formatInventory } from "../cluster/inventory-text";
import { readInvocations } from "../cluster/invocations";
import { pauseTrigger, resumeTrigger } from "../cluster/pause";
import { printable } from "../cluster/plain-text";
import type { Session } from "../cluster/session";
import { readSource } from "../cluster/source";
import { triggerKindOf } from "../fission/kinds";
import { packageFile } from "../package-file";
import { messageOf, UserError } from "../user-error";
import type { Html } from "./html";
import { sendTestRequest } from "./test-request";
import { buildPanel } from "./views/build";
import { functionPage, type Tab } from "./views/function";
import { invocationsPanel } from "./views/invocations";
import { errorPage, type Place } from "./views/layout";
import { overviewPage } from "./views/overview";
import { notice } from "./views/parts";
import { sourcePanel } from "./views/source";
import { testPanel } from "./views/test";
import { switchId } from "./views/triggers";

type Panel = (context: {
  request: Request;
  place: Place;
  fn: FissionFunction;
  summary: FunctionSummary;
}) => Html | Promise<Html>;

/** The console's pages and actions, relative to the token. */
export function routes(session: Session): Router {
  const router = Router();
  const placeOf = (request: Request): Place => ({
    root: request.baseUrl,
    here: request.url,
    context: session.cluster.context,
    namespace: session.namespace,
  });

  router.use("/static", express.static(packageFile("src/console/static")));
  router.use(express.urlencoded({ limit: "4mb" }));

  router.get("/", async (request, response) => {
    const inventory = await readInventory(session);
    if (!wantsHtml(request)) {
      const lines = [formatInventory(inventory), ...inventory.warnings.map(printable)];
      return void response.type("text").send(`${lines.join("\n")}\n`);
    }
    const view = { filter: field(request.query, "filter"), page: Number(field(request.query, "page")) };
    response.send(overviewPage(placeOf(request), inventory, await readInvocations(session), view).markup);
  });

  const functionTab = (tab: Tab, panel: Panel) => async (request: Request, response: Response) => {
    const place = placeOf(request);
    const fn = await findFunction(session, field(request.params, "name"));
    const inventory = await readInventory(session, { only: fn });
    const summary = inventory.functions[0]!;
    // The triggers stay usable when only the panel fails.
    const content = await Promise.resolve(panel({ request, place, fn, summary })).catch((error) => {
      if (error instanceof UserError) return notice("bad", error.message);
      throw error;
    });
    response.send(functionPage(place, summary, inventory.warnings, tab, content).markup);
  };

  router.get(
    "/functions/:name",
    functionTab("source", async ({ request, place, fn, summary }) =>
      sourcePanel(place, summary, await readSource(session, fn), field(request.query, "file")),
    ),
  );
  router.get(
    "/functions/:name/build",
    functionTab("build", async ({ fn }) => buildPanel(await latestBuild(session, fn))),
  );
  router.get(
    "/functions/:name/invocations",
    functionTab("invocations", async ({ place, summary }) => {
      const calls = await readInvocations(session);
      return invocationsPanel(
        place,
        calls?.filter((call) => call.function === summary.name),
      );
    }),
  );
  router.get(
    "/functions/:name/test",
    functionTab("test", ({ place, summary }) => testPanel(place, summary)),
  );
  router.post(
    "/functions/:name/test",
    functionTab("test", async ({ request, place, fn, summary }) => {
      const sent = (name: string): string => field(request.body, name);
      const form = { method: sent("method"), path: sent("path"), headers: sent("headers"), body: sent("body") };
      return testPanel(place, summary, form, await sendTestRequest(session, fn, form));
    }),
  );

  for (const [action, act] of Object.entries({ pause: pauseTrigger, resume: resumeTrigger })) {
    router.post(`/${action}`, async (request, response) => {
      const name = field(request.body, "name");
      const { kind } = await act(session, { name, kind: triggerKindOf(field(request.body, "kind")) });
      // The fragment returns the keyboard's focus to the button.
      const back = field(request.body, "back").replace(/^\/?/, "/");
      response.redirect(303, `${request.baseUrl}${back}#${switchId({ kind, name })}`);
    });
  }

  router.use(() => {
    throw new ClusterError("not-found", "The console has no such page.");
  });
  router.use(((error, request, response, next) => {
    if (response.headersSent) return next(error);
    response.status(statusOf(error));
    if (wantsHtml(request)) response.send(errorPage(placeOf(request), messageOf(error)).markup);
    else response.type("text").send(`${printable(messageOf(error))}\n`);
  }) satisfies ErrorRequestHandler);
  return router;
}

/** curl accepts anything, which means text. */
function wantsHtml(request: Request): boolean {
  return request.accepts(["text", "html"]) === "html";
}

function field(fields: unknown, name: string): string {
  const value = (fields as Record<string, unknown> | undefined)?.[name];
  return typeof value === "string" ? value : "";
}

function statusOf(error: unknown): number {
  if (hasReason(error, "not-found")) return 404;
  if (hasReason(error, "forbidden")) return 403;
  if (error instanceof ClusterError) return 502;
  if (error instanceof UserError) return 400;
  // Express's own errors, such as a form that is too large, carry a status.
  return (error as { status?: number }).status ?? 500;
}
