import { html, type Html } from "../html";
import { functionHref, type PageLocation } from "./layout";

/** console.js fills it. */
export function logPanel(location: PageLocation, name: string): Html {
  const source = `${functionHref(location, name)}/log`;
  // prettier-ignore
  return html`<div class="card file">
    <header><h2>Log</h2><span id="log-status" role="status">Not following yet</span></header>
    <div class="tail" tabindex="0" role="log" aria-label="Log" data-source="${source}"></div>
    <template id="log-line"><p><time></time><small></small><code></code></p></template>
  </div>
  <p class="muted">Times are in UTC. A pod's lines go with the pod, and are then only in a log store.</p>`;
}
