/** Small pieces that several pages use. */
import type { Problem, State } from "../../cluster/deployed/status";
import { html, type Content, type Html } from "../html";

export type Tone = "good" | "busy" | "bad" | "quiet";

const TONES: Record<State, Tone> = {
  ready: "good",
  built: "good",
  pending: "busy",
  building: "busy",
  failed: "bad",
  "no package": "bad",
  "cannot load": "bad",
  "new build failed": "bad",
  "run failed": "bad",
  crashed: "bad",
  "rolling out": "busy",
  "rolled back": "busy",
  "needs restart": "busy",
};

export function badge(tone: Tone, text: Content): Html {
  return html`<span class="badge ${tone}">${text}</span>`;
}

export function stateBadge(state: State): Html {
  return badge(TONES[state], state);
}

export function statusBadge(status: number, text = ""): Html {
  return badge(status >= 500 ? "bad" : status >= 400 ? "busy" : "good", `${status} ${text}`.trim());
}

export function problemCard({ summary, detail }: Problem, more?: Html | false): Html {
  return html`<section class="card problem bad" aria-label="Problem">
    <p><b>${summary}</b> ${more}</p>
    ${textBlock("Cause", detail)}
  </section>`;
}

export function notice(tone: Tone, text: string): Html {
  return html`<p class="notice ${tone}" role="${tone === "bad" ? "alert" : "status"}">${text}</p>`;
}

/** An action that takes two deliberate clicks. `content` has its button. */
export function confirming(words: string, label: string, content: Content): Html {
  return html`<details class="confirm">
    <summary aria-label="${label}">${words}</summary>
    <div>${content}</div>
  </details>`;
}

export function empty(text: Content): Html {
  return html`<p class="empty">${text}</p>`;
}

const LISTED_ROWS = 200;

/** A page that is one table, of which it shows the first rows. */
export function listPage(
  root: string,
  title: string,
  headings: readonly string[],
  rows: readonly Content[][],
  whenEmpty: string,
): Html {
  const table = html`<table aria-label="${title}">
    <thead>
      <tr>
        ${headings.map((heading) => html`<th>${heading}</th>`)}
      </tr>
    </thead>
    <tbody>
      ${rows.slice(0, LISTED_ROWS).map(
        (cells) =>
          html`<tr>
            ${cells.map((cell) => html`<td>${cell}</td>`)}
          </tr>`,
      )}
    </tbody>
  </table>`;
  return html`<a class="back" href="${root}/">← Functions</a>
    <h1>${title}</h1>
    <div class="card listing">${rows.length > 0 ? table : empty(whenEmpty)}</div>
    ${rows.length > LISTED_ROWS && html`<p class="muted">The newest ${LISTED_ROWS} of ${rows.length}. The command line lists all.</p>`}`;
}

/** Preformatted text that the keyboard can scroll. */
export function textBlock(label: string, text: Content): Html {
  return html`<pre class="text" tabindex="0" role="region" aria-label="${label}"><code>${text}</code></pre>`;
}

export function timeAgo(isoTime: string): Html {
  const seconds = Math.max(0, (Date.now() - Date.parse(isoTime)) / 1000);
  const units = [
    ["d", 86_400],
    ["h", 3_600],
    ["min", 60],
  ] as const;
  const [unit, length] = units.find(([, size]) => seconds >= size) ?? ["s", 1];
  const text = Number.isNaN(seconds) ? isoTime : `${Math.floor(seconds / length)} ${unit} ago`;
  return html`<time datetime="${isoTime}" title="${isoTime}">${text}</time>`;
}
