import type { RunDetails, RunSummary } from "../../cluster/background/runs";
import type { StepRecord } from "../../cluster/background/steps";
import { jsonText, partsOf, stepTitleOf } from "../../cluster/background/text";
import { hasEnded, type Phase } from "../../fission/workflows/runs";
import { html, type Html } from "../html";
import { diagram, TONES } from "./diagram";
import { layout, type PageLocation } from "./layout";
import { badge, confirming, empty, listPage, textBlock, timeAgo, type Tone } from "./parts";

const PHASES: Record<Phase, Tone> = {
  Pending: "quiet",
  Running: "busy",
  Succeeded: "good",
  Failed: "bad",
  Cancelled: "quiet",
  TimedOut: "bad",
};

const runHref = ({ root }: PageLocation, name: string): string => `${root}/runs/${encodeURIComponent(name)}`;

export function runsPage(location: PageLocation, runs: readonly RunSummary[]): Html {
  const rows = runs.map(({ name, workflow, phase, startedAt, activeSteps, errorType }) => [
    html`<a href="${runHref(location, name)}">${name}</a>`,
    ...[workflow, badge(PHASES[phase], phase), errorType ?? activeSteps.join(", "), timeAgo(startedAt)],
  ]);
  return layout(
    location,
    "Runs",
    listPage(
      location.root,
      "Runs",
      ["Run", "Workflow", "State", "Step or error", "Started"],
      rows,
      "No Workflow has run.",
    ),
  );
}

function partsCard(id: string, title: Html, label: string, of: Parameters<typeof partsOf>[0]): Html {
  const parts = partsOf(of).map(
    ([part, value]) =>
      html`<h3>${part}</h3>
        ${textBlock(`${label}: ${part}`, jsonText(value, 2))}`,
  );
  return html`<section class="card file step" id="${id}">
    <header>${title}</header>
    ${parts}
  </section>`;
}

export function runPage(location: PageLocation, run: RunDetails): Html {
  const { name, workflow, phase, startedAt, spec, steps } = run;
  const anchorOf = (step: StepRecord): string => `step-${steps.indexOf(step) + 1}`;
  const branches = Object.entries(spec?.states ?? {}).flatMap(([parent, { type, branches = [] }]) =>
    branches.map((graph, index) => {
      const label = type === "Map" ? `${parent}, for each item` : `${parent}[${index}]`;
      const own = steps.filter((step) => step.parent === parent && (type === "Map" || step.branch === index));
      return html`<figure>
        <figcaption>${label}</figcaption>
        ${diagram(label, graph, own, anchorOf)}
      </figure>`;
    }),
  );
  const main =
    spec &&
    diagram(
      "Steps",
      spec,
      steps.filter(({ parent }) => !parent),
      anchorOf,
    );
  return layout(location, `${name} · Run`, [
    html`<a class="back" href="${location.root}/runs">← Runs</a>
      <h1>${name}</h1>
      <p class="run"><span class="muted">${workflow}</span>${badge(PHASES[phase], phase)}${timeAgo(startedAt)}</p>`,
    !hasEnded({ phase }) &&
      html`<form method="post" action="${runHref(location, name)}/cancel">
        ${confirming("Cancel", `Cancel ${name}`, html`<button>End this run</button>`)}
      </form>`,
    main
      ? html`<div class="card diagrams">
          <figure>${main}</figure>
          ${branches}
        </div>`
      : empty("It has not begun."),
    partsCard("run", html`<h2>The whole run</h2>`, "Run", run),
    steps.map((step) =>
      partsCard(
        anchorOf(step),
        html`<h2>${stepTitleOf(step)}</h2>
          ${badge(TONES[step.outcome], step.outcome)}`,
        `${anchorOf(step)} ${step.name}`,
        step,
      ),
    ),
  ]);
}
