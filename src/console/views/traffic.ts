import type { Figures } from "../../cluster/traffic/counts";
import { COLUMNS, formatDuration, LATENCY_MEANING, type TrafficReport } from "../../cluster/traffic/report";
import { risesOf } from "../../cluster/traffic/rises";
import { type Content, html, type Html } from "../html";
import { chart, type Chart, clockTime } from "./chart";
import { functionHref, layout, type PageLocation } from "./layout";
import { badge, notice } from "./parts";

/** In seconds, the spans of history that can be chosen. The first is the default. */
export const SPANS = {
  /** From Prometheus. */
  stored: new Map([
    ["1h", 3600],
    ["6h", 6 * 3600],
    ["24h", 24 * 3600],
    ["7d", 7 * 24 * 3600],
  ]),
  live: new Map([
    ["15m", 900],
    ["5m", 300],
    ["1m", 60],
  ]),
};

export interface ChosenTime {
  readonly isStored: boolean;
  readonly span: string;
  /** Each function's figures in that time, and before it. */
  readonly rows: readonly { readonly name: string; readonly before: Figures; readonly since: Figures }[];
}

const CHARTS: readonly Chart[] = [
  { title: "Calls", tone: "accent", valueOf: ({ calls }) => calls, format: String },
  { title: "Errors", tone: "bad", valueOf: ({ errors }) => errors, format: String },
  {
    title: "Mean latency",
    tone: "accent",
    valueOf: ({ latency }) => 1000 * (latency?.mean ?? 0),
    format: formatDuration,
  },
  { title: "Cold starts", tone: "busy", valueOf: ({ coldStarts }) => coldStarts, format: String },
];

function table(label: string, heading: string, rows: readonly [Content, Figures][]): Html {
  const row = ([first, figures]: [Content, Figures]): Html =>
    html`<tr>
      <th scope="row">${first}</th>
      ${Object.values(COLUMNS).map((cell) => html`<td class="number">${cell(figures)}</td>`)}
    </tr>`;
  return html`<div class="card wide" tabindex="0" role="region" aria-label="${label}">
    <table>
      <thead>
        <tr>
          <th>${heading}</th>
          ${Object.keys(COLUMNS).map((column) => html`<th class="number">${column}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${rows.map(row)}
      </tbody>
    </table>
  </div>`;
}

export function trafficPanel(
  location: PageLocation,
  report: TrafficReport,
  { isStored, span, rows }: ChosenTime,
): Html {
  const { functions, history, stepSeconds, since, warnings } = report;
  const spans = [...SPANS[isStored ? "stored" : "live"].keys()].map(
    (each) => html`<a href="?last=${each}" aria-current="${each === span ? "page" : "false"}">${each}</a>`,
  );
  const link = (name: string): Html => html`<a href="${functionHref(location, name)}/traffic?last=${span}">${name}</a>`;
  const worstFirst = rows
    .map((row) => ({ ...row, rises: risesOf(row.before, row.since) }))
    .sort((a, b) => b.rises.length - a.rises.length || b.since.calls - a.since.calls);
  const steps = history.filter(({ calls, coldStarts }) => calls + coldStarts > 0).reverse();
  return html`${warnings.map((warning) => notice("busy", warning))}
    <nav class="tabs" aria-label="History">${spans}</nav>
    ${table(
      isStored ? "Totals" : "The chosen time",
      `Last ${span}`,
      worstFirst.map(({ name, rises, since }) => [[link(name), rises.map((rise) => badge("bad", rise))], since]),
    )}
    <p class="muted">
      ${!isStored && "History begins with this console; for more, start it with --prometheus."} A rise is against all
      that Fission's pods had counted before. An error is a status of 400 or more. ${LATENCY_MEANING} A bar is
      ${stepSeconds} s.
    </p>
    <div class="charts">${CHARTS.map((each) => chart(each, history, stepSeconds))}</div>
    ${
      !isStored &&
      table(
        "Totals",
        `Since ${since && clockTime(since)}`,
        functions.toSorted((a, b) => b.calls - a.calls).map((fn) => [link(fn.name), fn]),
      )
    }
    <details>
      <summary>The charts as a table</summary>
      ${table(
        "History",
        "From",
        steps.map((step) => [clockTime(step.at), step]),
      )}
    </details>`;
}

export function trafficPage(location: PageLocation, panel: Html): Html {
  return layout(location, "Traffic", [
    html`<a class="back" href="${location.root}/">← Functions</a>
      <h1>Traffic</h1>`,
    panel,
  ]);
}
