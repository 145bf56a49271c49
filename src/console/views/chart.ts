/** A bar for each step of a history, as SVG. */
import { STEPS, type Step } from "../../cluster/traffic/timeline";
import { html, type Html } from "../html";

const BAR_WIDTH = 10;
const HEIGHT = 140;

export interface Chart {
  readonly title: string;
  readonly tone: "accent" | "bad" | "busy";
  readonly valueOf: (step: Step) => number;
  readonly format: (value: number) => string;
}

export function clockTime(isoTime: string): string {
  return `${isoTime.slice(5, 19).replace("T", " ")} UTC`;
}

export function chart({ title, tone, valueOf, format }: Chart, history: readonly Step[], stepSeconds: number): Html {
  const most = Math.max(0, ...history.map(valueOf));
  const lastAt = Date.parse(history.at(-1)?.at ?? new Date().toISOString());
  const firstAt = new Date(lastAt - 1000 * stepSeconds * (STEPS - 1));
  const bars = history.map((step) => {
    const value = valueOf(step);
    const x = (BAR_WIDTH * (Date.parse(step.at) - firstAt.getTime())) / (1000 * stepSeconds);
    const height = Math.max(2, Math.round((HEIGHT * value) / most));
    return (
      value > 0 &&
      html`<rect x="${x + 1}" y="${HEIGHT - height}" width="${BAR_WIDTH - 2}" height="${height}">
        <title>${clockTime(step.at)}: ${format(value)}</title>
      </rect>`
    );
  });
  return html`<figure class="card padded chart ${tone}">
    <figcaption><b>${title}</b><span>at most ${format(most)}</span></figcaption>
    <svg viewBox="0 0 ${BAR_WIDTH * STEPS} ${HEIGHT}" role="img" aria-label="${title}: at most ${format(most)}">
      ${bars}
    </svg>
    <p class="muted"><span>${clockTime(firstAt.toISOString())}</span><span>now</span></p>
  </figure>`;
}
