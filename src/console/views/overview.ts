import type { FunctionSummary, Inventory } from "../../cluster/inventory";
import { jobsWithoutFunction, triggersWithoutFunction } from "../../cluster/inventory-text";
import type { Invocation } from "../../cluster/invocations";
import { html, type Content, type Html } from "../html";
import { invocationsPanel } from "./invocations";
import { functionHref, layout, type Place } from "./layout";
import { buildBadge, empty, lastRun, notice } from "./parts";
import { triggerList } from "./triggers";

const PAGE_SIZE = 50;
const RECENT_INVOCATIONS = 10;

export interface OverviewView {
  readonly filter: string;
  readonly page: number;
}

export function overviewPage(
  place: Place,
  inventory: Inventory,
  invocations: Invocation[] | undefined,
  view: OverviewView,
): Html {
  const strayTriggers = triggersWithoutFunction(inventory);
  const otherJobs = jobsWithoutFunction(inventory);
  return layout(place, "Functions", [
    html`<div class="heading">
      <div>
        <h1>Functions</h1>
        <p class="muted">${tally(inventory)}</p>
      </div>
      <form role="search" action="${place.root}/">
        <input
          type="search"
          name="filter"
          value="${view.filter}"
          placeholder="Name, runtime or path"
          aria-label="Filter"
        />
        <button>Filter</button>
      </form>
    </div>`,
    inventory.warnings.map((warning) => notice("busy", warning)),
    functionList(place, inventory, view),
    otherJobs.length > 0 &&
      section(
        "Other Jobs",
        html`<ul class="card functions">
          ${otherJobs.map((job) => html`<li><span class="name">${job.name}</span>${lastRun(job)}</li>`)}
        </ul>`,
      ),
    strayTriggers.length > 0 &&
      section(
        "Triggers whose function is missing",
        html`<div class="card padded">${triggerList(place, strayTriggers)}</div>`,
      ),
    invocations && section("Recent invocations", invocationsPanel(place, invocations.slice(0, RECENT_INVOCATIONS))),
  ]);
}

function section(title: string, content: Content): Html {
  return html`<section>
    <h2>${title}</h2>
    ${content}
  </section>`;
}

function tally({ functions, triggers }: Inventory): string {
  const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? "" : "s"}`;
  const paused = triggers.filter((trigger) => trigger.paused).length;
  const failed = functions.filter((fn) => fn.build === "failed").length;
  return [
    count(functions.length, "function"),
    count(triggers.length, "trigger"),
    paused > 0 && `${paused} paused`,
    failed > 0 && count(failed, "failed build"),
  ]
    .filter(Boolean)
    .join(" · ");
}

function functionList(place: Place, { functions, namespace }: Inventory, view: OverviewView): Content {
  if (functions.length === 0) return empty(`No functions in namespace "${namespace}". Deploy a stack, then reload.`);
  const matching = functions.filter((fn) => matches(fn, view.filter));
  if (matching.length === 0) return empty(`No function matches "${view.filter}".`);

  const pages = Math.ceil(matching.length / PAGE_SIZE);
  const page = Math.min(Math.max(Math.trunc(view.page) || 1, 1), pages);
  const link = (to: number, text: string): Html =>
    html`<a href="${place.root}/?filter=${encodeURIComponent(view.filter)}&page=${to}">${text}</a>`;
  return [
    html`<ul class="card functions" aria-label="Functions">
      ${matching.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map((fn) => functionItem(place, fn))}
    </ul>`,
    pages > 1 &&
      html`<nav class="pages" aria-label="Pages">
        ${page > 1 && link(page - 1, "Previous")}<span>Page ${page} of ${pages}</span
        >${page < pages && link(page + 1, "Next")}
      </nav>`,
  ];
}

function matches({ name, runtime, triggers }: FunctionSummary, filter: string): boolean {
  const texts = [name, runtime, ...triggers.flatMap((trigger) => [trigger.name, trigger.description])];
  return texts.some((text) => text.toLowerCase().includes(filter.trim().toLowerCase()));
}

function functionItem(place: Place, { name, runtime, build, triggers, job }: FunctionSummary): Html {
  return html`<li>
    <div>
      <a class="name" href="${functionHref(place, name)}">${job?.name ?? name}</a>
      <p class="facts">${buildBadge(build)}<span>${runtime}</span></p>
    </div>
    <div>
      ${job && lastRun(job)}${triggers.length > 0 && triggerList(place, triggers, name)}
      ${!job && triggers.length === 0 && html`<span class="muted">No triggers</span>`}
    </div>
  </li>`;
}
