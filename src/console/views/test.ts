import { formatSize } from "../../bytes";
import type { FunctionSummary } from "../../cluster/inventory";
import { type Html, html } from "../html";
import { RESPONSE_LIMIT_BYTES, type TestForm, type TestResponse } from "../test-request";
import { functionHref, type Place } from "./layout";
import { empty, formatDuration, notice, statusBadge, textBlock } from "./parts";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

export function testPanel(
  place: Place,
  fn: FunctionSummary,
  form: TestForm = blankForm(fn),
  outcome?: TestResponse | Error,
): Html {
  const options = METHODS.map((method) => html`<option ${method === form.method && "selected"}>${method}</option>`);
  return html`<div class="test">
    <form class="card padded" method="post" action="${functionHref(place, fn.name)}/test#response">
      <label class="method"
        ><span>Method</span
        ><select name="method">
          ${options}
        </select></label
      >
      <label class="path"
        ><span>Path and query</span><input name="path" value="${form.path}" spellcheck="false"
      /></label>
      ${textArea("Headers", "headers", 3, "Content-Type: application/json", form.headers)}
      ${textArea("Body", "body", 6, "", form.body)}
      <p class="muted">This calls the deployed function for real, even while its triggers are paused.</p>
      <button class="primary">Send request</button>
    </form>
    <section id="response" class="card file" tabindex="-1" aria-label="Response">${responseView(outcome)}</section>
  </div>`;
}

function blankForm({ triggers }: FunctionSummary): TestForm {
  const [method = "GET"] = triggers.flatMap((trigger) => trigger.methods ?? []);
  return { method, path: "/", headers: "", body: "" };
}

/** A browser drops a text area's first line break, so one is added. */
function textArea(label: string, name: string, rows: number, placeholder: string, text: string): Html {
  // prettier-ignore
  return html`<label><span>${label}</span><textarea name="${name}" rows="${rows}" placeholder="${placeholder}" spellcheck="false">${`\n${text}`}</textarea></label>`;
}

function responseView(outcome: TestResponse | Error | undefined): Html {
  if (!outcome) return empty("The response appears here.");
  if (outcome instanceof Error) return notice("bad", outcome.message);
  const { status, statusText, durationMs, size, headers, text, truncated } = outcome;
  return html`<header>
      ${statusBadge(status, statusText)}<span>${formatDuration(durationMs)} · ${formatSize(size)}</span>
    </header>
    ${truncated && notice("busy", `Only the first ${formatSize(RESPONSE_LIMIT_BYTES)} is shown.`)}
    ${text ? textBlock("Response body", text) : empty(size > 0 ? "Binary body, not shown." : "No body.")}
    <details>
      <summary>Headers</summary>
      ${textBlock("Response headers", headers)}
    </details>`;
}
