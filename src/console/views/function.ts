import type { FunctionSummary } from "../../cluster/deployed/overview";
import { remarksOn } from "../../cluster/deployed/status";
import { html, type Html } from "../html";
import { lastRun } from "./job";
import { functionHref, layout, type PageLocation } from "./layout";
import { notice, problemCard, stateBadge } from "./parts";
import { PAUSE_NOTE, triggerList } from "./triggers";

const TABS = {
  source: { title: "Source", path: "" },
  releases: { title: "Releases", path: "/releases" },
  build: { title: "Build log", path: "/build" },
  log: { title: "Log", path: "/log" },
  test: { title: "Test", path: "/test" },
  traffic: { title: "Traffic", path: "/traffic" },
  invocations: { title: "Invocations", path: "/invocations" },
} as const;

export type Tab = keyof typeof TABS;

export function functionPage(
  location: PageLocation,
  fn: FunctionSummary,
  warnings: readonly string[],
  current: Tab,
  panel: Html,
): Html {
  const title = fn.job?.name ?? fn.name;
  const facts = Object.entries({
    Runtime: fn.runtime,
    Entrypoint: fn.entrypoint,
    Executor: fn.executor,
    Package: fn.package,
    Image: fn.image,
    "Called by": [...new Set(fn.triggers.flatMap(({ caller }) => caller ?? []))].join(", "),
  }).filter(([, value]) => value);
  const tabs = Object.entries(TABS).map(
    ([tab, { title, path }]) =>
      html`<a href="${functionHref(location, fn.name)}${path}" aria-current="${tab === current ? "page" : "false"}"
        >${title}</a
      >`,
  );
  const buildLogLink =
    fn.problem?.stage === "build" && html`<a href="${functionHref(location, fn.name)}/build">The whole log</a>`;
  return layout(location, `${title} · ${TABS[current].title}`, [
    html`<a class="back" href="${location.root}/">← Functions</a>
      <div class="title">
        <h1>${title}</h1>
        ${stateBadge(fn.state)}
      </div>
      <dl class="details about">
        ${facts.map(
          ([term, value]) =>
            html`<div>
              <dt>${term}</dt>
              <dd>${value}</dd>
            </div>`,
        )}
      </dl>`,
    [...warnings, ...remarksOn(fn)].map((warning) => notice("busy", warning)),
    // The Build log page has the rest of a failed build.
    fn.problem && (current !== "build" || fn.problem.stage !== "build") && problemCard(fn.problem, buildLogLink),
    (fn.job ?? fn.triggers.length > 0) &&
      html`<section class="card padded about" aria-label="Triggers">
        ${fn.job && lastRun(location, fn.job)}${triggerList(location, fn.triggers, fn.name)}
        ${fn.triggers.some(({ paused }) => paused) && PAUSE_NOTE}
      </section>`,
    html`<nav class="tabs" aria-label="Function">${tabs}</nav>`,
    panel,
  ]);
}
