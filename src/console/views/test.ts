import { randomUUID } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import { formatSize } from "../../base/bytes";
import type { FunctionSummary } from "../../cluster/deployed/overview";
import { formatDuration } from "../../cluster/traffic/report";
import { asTyped, type Content, type Html, html } from "../html";
import { pathThrough } from "../route-match";
import type { TestState } from "../test-bench";
import { RESPONSE_LIMIT_BYTES, type TestForm, type TestOutcome } from "../test-request";
import { functionHref, type PageLocation } from "./layout";
import { empty, notice, statusBadge, textBlock } from "./parts";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

export function testPanel(
  location: PageLocation,
  fn: FunctionSummary,
  { form, outcome }: TestState = { form: blankForm(fn) },
): Html {
  const options = METHODS.map((method) => html`<option ${method === form.method && "selected"}>${method}</option>`);
  return html`<div class="test">
    <form id="test" class="card padded" method="post" action="${functionHref(location, fn.name)}/test">
      <input type="hidden" name="page" value="${randomUUID()}" />
      <label class="method"
        ><span>Method</span
        ><select name="method">
          ${options}
        </select></label
      >
      <label class="path"
        ><span>Path and query</span><input name="path" value="${asTyped(form.path)}" spellcheck="false"
      /></label>
      ${textArea("Headers, as Name: value", "headers", 3, form.headers)} ${textArea("Body", "body", 6, form.body)}
      <p class="muted">
        This calls the deployed function for real, even while its triggers are paused. JSON goes as application/json,
        unless you set a Content-Type.
      </p>
      <button class="primary">Send request</button>
    </form>
    <section id="response" class="card file" tabindex="-1" aria-label="Response">
      ${outcome && pathHint(fn, form, outcome)}${responseView(outcome?.result)}${outcome?.lines && logView(outcome.lines)}
    </section>
  </div>`;
}

/** The form's path is the one that the function sees, and it is easy to type the one that callers use. */
function pathHint({ triggers }: FunctionSummary, { path }: TestForm, { result }: TestOutcome): Content {
  if (result instanceof Error || result.status !== 404) return undefined;
  const typed = path.split("?")[0]!.replace(/^\/?/, "/");
  const seen = triggers.map((route) => pathThrough(route, typed)).find((each) => each && each !== typed);
  return (
    seen &&
    notice(
      "busy",
      `This form sends the path that the function sees, with no route between. A call of ${typed} through its route arrives as ${seen}, so try that.`,
    )
  );
}

function blankForm({ triggers }: FunctionSummary): TestForm {
  const [method = "GET"] = triggers.flatMap((trigger) => trigger.methods ?? []);
  return { method, path: "/", headers: "", body: "" };
}

/** A browser drops a text area's first line break, so one is added. */
function textArea(label: string, name: string, rows: number, text: string): Html {
  // prettier-ignore
  return html`<label><span>${label}</span><textarea name="${name}" rows="${rows}" spellcheck="false">${asTyped(`\n${text}`)}</textarea></label>`;
}

function responseView(outcome: TestOutcome["result"] | undefined): Html {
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

function logView(lines: readonly string[]): Html {
  const label = "Logged during the call";
  return html`<details ${lines.length > 0 && "open"}>
    <summary>${label}</summary>
    ${lines.length > 0 ? textBlock(label, stripVTControlCharacters(lines.join("\n"))) : empty("Nothing.")}
  </details>`;
}
