import type { JobSummary } from "../../cluster/deployed/jobs";
import type { Invocation } from "../../cluster/deployed/local-records";
import type { FirstBuild, FunctionSummary, Overview } from "../../cluster/deployed/overview";
import { jobsWithoutFunction, triggersWithoutFunction } from "../../cluster/deployed/overview-text";
import { type Problem, runProblemOf } from "../../cluster/deployed/status";
import { asTyped, html, type Content, type Html } from "../html";
import { pathThrough } from "../route-match";
import { invocationsPanel } from "./invocations";
import { lastRun } from "./job";
import { functionHref, layout, type PageLocation } from "./layout";
import { empty, notice, stateBadge } from "./parts";
import { PAUSE_NOTE, triggerList } from "./triggers";

const PAGE_SIZE = 50;
const RECENT_INVOCATIONS = 10;

type Row = FunctionSummary | FirstBuild;

export interface OverviewView {
  /** The cluster can have runs and dead letters. */
  readonly hasBackgroundWork?: boolean;
  readonly filter: string;
  readonly page: number;
}

export function overviewPage(
  location: PageLocation,
  overview: Overview,
  invocations: Invocation[] | undefined,
  view: OverviewView,
): Html {
  const strayTriggers = triggersWithoutFunction(overview);
  const otherJobs = jobsWithoutFunction(overview);
  return layout(location, "Functions", [
    html`<div class="heading">
      <div>
        <h1>Functions</h1>
        <p class="muted">
          ${tally(overview)} ·
          <a href="${location.root}/traffic">Traffic</a
          >${view.hasBackgroundWork && html` · <a href="${location.root}/runs">Runs</a> · <a href="${location.root}/failures">Failures</a>`}
        </p>
      </div>
      <form role="search" action="${location.root}/">
        <input
          type="search"
          name="filter"
          value="${view.filter}"
          placeholder="Any word, or a path"
          aria-label="Filter"
        />
        <button>Filter</button>
      </form>
    </div>`,
    overview.warnings.map((warning) => notice("busy", warning)),
    functionList(location, overview, view),
    overview.triggers.some(({ paused }) => paused) && PAUSE_NOTE,
    otherJobs.length > 0 &&
      section(
        "Other Jobs",
        html`<ul class="card functions">
          ${otherJobs.map((job) => otherJobItem(location, job))}
        </ul>`,
      ),
    strayTriggers.length > 0 &&
      section(
        "Triggers whose function is missing",
        html`<div class="card padded">${triggerList(location, strayTriggers)}</div>`,
      ),
    invocations && section("Recent invocations", invocationsPanel(location, invocations.slice(0, RECENT_INVOCATIONS))),
  ]);
}

function section(title: string, content: Content): Html {
  return html`<section>
    <h2>${title}</h2>
    ${content}
  </section>`;
}

function tally({ functions, firstBuilds, triggers }: Overview): string {
  const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? "" : "s"}`;
  const paused = triggers.filter((trigger) => trigger.paused).length;
  const failed = [...functions, ...firstBuilds].filter(({ problem }) => problem).length;
  return [
    count(functions.length, "function"),
    count(triggers.length, "trigger"),
    paused > 0 && `${paused} paused`,
    failed > 0 && `${failed} broken`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function functionList(
  location: PageLocation,
  { functions, firstBuilds, namespace }: Overview,
  view: OverviewView,
): Content {
  // What is broken comes first, so that it is not on a later page.
  const rows: Row[] = [...firstBuilds, ...functions].sort((a, b) => Number(!a.problem) - Number(!b.problem));
  if (rows.length === 0) return empty(`No functions in namespace "${namespace}". Deploy a stack, then reload.`);
  const matching = rows.flatMap((row) => {
    const item = "triggers" in row ? functionItem(location, row) : firstBuildItem(location, row);
    return matches(row, item, view.filter) ? item : [];
  });
  if (matching.length === 0) return empty(`No function matches "${view.filter}".`);

  const pages = Math.ceil(matching.length / PAGE_SIZE);
  const page = Math.min(Math.max(Math.trunc(view.page) || 1, 1), pages);
  const link = (to: number, text: string): Html =>
    html`<a href="${location.root}/?filter=${encodeURIComponent(view.filter)}&page=${to}">${text}</a>`;
  return [
    html`<ul class="card functions" aria-label="Functions">
      ${matching.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)}
    </ul>`,
    pages > 1 &&
      html`<nav class="pages" aria-label="Pages">
        ${page > 1 && link(page - 1, "Previous")}<span>Page ${page} of ${pages}</span
        >${page < pages && link(page + 1, "Next")}
      </nav>`,
  ];
}

/** By each word of what its item shows, or by a path that one of its routes takes. */
function matches(row: Row, item: Html, filter: string): boolean {
  const { name, job, triggers = [] } = row as FirstBuild & Partial<FunctionSummary>;
  // Every trigger has buttons, and `<` starts nothing but a tag.
  const shown = item.markup.replace(/<form.*?<\/form>/gs, "").replace(/<[^>]*>/g, " ");
  const text = [shown, asTyped(`${name} ${job?.name ?? ""}`).markup].join(" ").toLowerCase();
  return filter
    .split(/\s+/)
    .every(
      (word) => text.includes(asTyped(word.toLowerCase()).markup) || triggers.some((route) => pathThrough(route, word)),
    );
}

function problemLine(problem: Problem | undefined, href: string, linkText: string): Content {
  return problem && html`<p class="why">${problem.summary} <a href="${href}">${linkText}</a></p>`;
}

function functionItem(location: PageLocation, { name, runtime, state, problem, triggers, job }: FunctionSummary): Html {
  const href = functionHref(location, name);
  return html`<li>
    <div>
      <a class="name" href="${href}">${job?.name ?? name}</a>
      <p class="facts">${stateBadge(state)}<span>${runtime}</span></p>
    </div>
    <div>
      ${problem?.stage === "build" ? problemLine(problem, `${href}/build`, "Build log") : problemLine(problem, href, "Details")}
      ${job && lastRun(location, job)}${triggers.length > 0 && triggerList(location, triggers, name)}
      ${!job && triggers.length === 0 && html`<span class="muted">No triggers</span>`}
    </div>
  </li>`;
}

function firstBuildItem({ root }: PageLocation, { name, state, problem }: FirstBuild): Html {
  const href = `${root}/builds/${encodeURIComponent(name)}`;
  return html`<li>
    <div>
      <a class="name" href="${href}">${name}</a>
      <p class="facts">${stateBadge(state)}<span>not deployed</span></p>
    </div>
    <div>${problemLine(problem, href, "Build log")}</div>
  </li>`;
}

function otherJobItem(location: PageLocation, job: JobSummary): Html {
  const problem = runProblemOf(job);
  return html`<li>
    <span class="name">${job.name}</span>
    <div>${problem && html`<p class="why">${problem.summary}</p>`}${lastRun(location, job)}</div>
  </li>`;
}
