import { html, Html } from "../html";

/** No text can look like this, since it would be escaped. */
export const LINES_GO_HERE = new Html("<!--lines-->");

export function logPanel(): Html {
  // prettier-ignore
  return html`<div class="card file">
    <header><h2>Log</h2><span>Follows live</span></header>
    <div class="tail" tabindex="0" role="log" aria-label="Log"><pre class="text"><code>${LINES_GO_HERE}</code></pre></div>
  </div>`;
}

export function podHeading(pod: string): Html {
  return html`<b class="pod">${pod}</b>`;
}

/** In an element of its own, or the browser would hold the text back until more comes. */
export function logLine(text: string): Html {
  return html`<span>${`${text}\n`}</span>`;
}

export function logEnding(reason: string): Html {
  return html`<b class="pod" role="status">No longer following: ${reason} Reload to go on.</b>`;
}
