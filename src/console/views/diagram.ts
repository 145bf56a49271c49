/** A Workflow's states as a picture, from top to bottom, coloured by what one run has made of them. */
import type { StepRecord } from "../../cluster/background/steps";
import { successorsOf } from "../../fission/workflows/graph";
import type { Graph, State } from "../../fission/workflows/spec";
import { html, type Html } from "../html";

const BOX = { width: 168, height: 46 };
const GAP = { x: 28, y: 34 };
const MARGIN = 40;
const LABEL_CHARACTERS = 20;

export const TONES = { running: "busy", succeeded: "good", failed: "bad" } as const;

/** Each state lies below all that lead to it, but for those that go back. */
function rowsOf({ startAt, states }: Graph): string[][] {
  const order: string[] = [];
  const seen = new Set<string>();
  const visit = (name: string): void => {
    if (seen.has(name) || !states[name]) return;
    seen.add(name);
    successorsOf(states[name]).reverse().forEach(visit);
    order.unshift(name);
  };
  visit(startAt);
  const rows: string[][] = [];
  for (const name of order) {
    const above = rows.findLastIndex((row) => row.some((each) => successorsOf(states[each]!).includes(name)));
    (rows[above + 1] ??= []).push(name);
  }
  return rows;
}

const cut = (text: string): string =>
  text.length > LABEL_CHARACTERS ? `${text.slice(0, LABEL_CHARACTERS - 1)}…` : text;

const kindOf = (state: State): string =>
  state.function?.name ?? [state.type.toLowerCase(), state.duration].filter(Boolean).join(" ");

/** `anchorOf` gives the place on the page of a step's details. */
export function diagram(
  label: string,
  graph: Graph,
  steps: readonly StepRecord[],
  anchorOf: (step: StepRecord) => string,
): Html {
  const rows = rowsOf(graph);
  const places = new Map(
    rows.flatMap((row, down) =>
      row.map(
        (name, across) =>
          [name, { x: MARGIN + across * (BOX.width + GAP.x), y: 2 + down * (BOX.height + GAP.y) }] as const,
      ),
    ),
  );
  const arrows = [...places].flatMap(([name, from]) =>
    [...new Set(successorsOf(graph.states[name]!))].map((next) => {
      const to = places.get(next)!;
      const [middle, isNear] = [BOX.height / 2, to.y - from.y === BOX.height + GAP.y];
      // One that goes back, or past a row, runs along the left.
      const [x, y] = isNear ? [to.x + BOX.width / 2, to.y] : [to.x, to.y + middle];
      const path = isNear
        ? `M${from.x + BOX.width / 2} ${from.y + BOX.height} V${y - GAP.y / 2} H${x} V${y} m-4 -6 l4 6 l4 -6`
        : `M${from.x} ${from.y + middle + 8} H${Math.min(from.x, x) - (to.y > from.y ? 14 : 22)} V${y} H${x} m-6 -4 l6 4 l-6 4`;
      const isCatch = graph.states[name]!.next !== next && graph.states[name]!.catch;
      return html`<path class="${isCatch ? "catch" : ""}" d="${path}" />`;
    }),
  );
  const boxes = [...places].map(([name, { x, y }]) => {
    const visits = steps.filter((step) => step.name === name);
    const lastOf = (branch?: number): StepRecord => visits.findLast((step) => step.branch === branch)!;
    // Of a map's branches, the one that has fared worst.
    const latest = visits.map(({ branch }) => lastOf(branch));
    const shown =
      latest.find(({ outcome }) => outcome === "failed") ??
      latest.find(({ outcome }) => outcome === "running") ??
      latest[0];
    const box = html`<g class="${shown ? TONES[shown.outcome] : "quiet"}" transform="translate(${x} ${y})">
      <title>${name}: ${shown?.outcome ?? "not reached"}</title>
      <rect width="${BOX.width}" height="${BOX.height}" rx="8" />
      <text x="12" y="19">${shown && { succeeded: "✓ ", failed: "✗ ", running: "… " }[shown.outcome]}${cut(name)}</text>
      <text class="kind" x="12" y="36">${cut(kindOf(graph.states[name]!))}</text>
    </g>`;
    return shown ? html`<a href="#${anchorOf(shown)}">${box}</a>` : box;
  });
  const width = MARGIN + Math.max(...rows.map((row) => row.length)) * (BOX.width + GAP.x);
  return html`<svg
    class="diagram"
    width="${width}"
    height="${rows.length * (BOX.height + GAP.y) - GAP.y + 4}"
    role="group"
    aria-label="${label}"
  >
    ${arrows}${boxes}
  </svg>`;
}
