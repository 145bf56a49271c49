import type { Invocation } from "../../cluster/deployed/local-records";
import { formatDuration } from "../../cluster/traffic/report";
import { html, type Html } from "../html";
import { functionHref, type PageLocation } from "./layout";
import { empty, statusBadge, timeAgo } from "./parts";

export function invocationsPanel(location: PageLocation, invocations: Invocation[] | undefined): Html {
  if (!invocations) return empty("Only the local cluster records invocations.");
  if (invocations.length === 0) return empty("No invocations yet.");
  const rows = invocations.map(
    (call) =>
      html`<tr>
        <td>${statusBadge(call.status)}</td>
        <td><a href="${functionHref(location, call.function)}/invocations">${call.function}</a></td>
        <td class="request">
          <code><b>${call.method}</b> ${call.path}${call.query}</code>
          <small>from ${call.source}</small>
        </td>
        <td class="number">${formatDuration(call.durationMs)}</td>
        <td class="number">${timeAgo(call.at)}</td>
      </tr>`,
  );
  return html`<div class="card">
    <table class="invocations" aria-label="Invocations">
      <thead>
        <tr>
          <th>Status</th>
          <th>Function</th>
          <th class="request">Request</th>
          <th class="number">Duration</th>
          <th class="number">When</th>
        </tr>
      </thead>
      <tbody>
        ${rows}
      </tbody>
    </table>
  </div>`;
}
