import type { TriggerSummary } from "../../cluster/triggers";
import { KINDS } from "../../fission/kinds";
import { type Content, html, type Html } from "../html";
import type { Place } from "./layout";
import { badge } from "./parts";

export function switchId({ kind, name }: Pick<TriggerSummary, "kind" | "name">): string {
  return `${KINDS[kind].word}-${name}`;
}

/** Triggers, each with its pause or resume button. `owner` is the function whose share of a route to show. */
export function triggerList(place: Place, triggers: TriggerSummary[], owner = ""): Html {
  return html`<ul class="triggers">
    ${triggers.map((trigger) => triggerItem(place, trigger, owner))}
  </ul>`;
}

function triggerItem(place: Place, trigger: TriggerSummary, owner: string): Html {
  const { kind, name, paused, problem, weights } = trigger;
  const action = paused ? "Resume" : "Pause";
  const weight = weights?.[owner];
  // A route that is shared by weight appears once for each function, and an id may appear only once.
  const isFirst = !owner || trigger.functions[0] === owner || place.here.startsWith("/functions/");
  return html`<li class="${paused ? "paused" : "active"}">
    <span class="kind">${KINDS[kind].word}</span>
    <div class="what">
      <code>${firesOn(trigger)}</code>
      <small>${name}${weight !== undefined && ` · weight ${weight}`}${problem && ` · ${problem}`}</small>
    </div>
    ${paused && badge("busy", "paused")}${problem && badge("bad", "not served")}
    <form method="post" action="${place.root}/${action.toLowerCase()}">
      <input type="hidden" name="kind" value="${KINDS[kind].word}" />
      <input type="hidden" name="name" value="${name}" />
      <input type="hidden" name="back" value="${place.here}" />
      <button id="${switchId(trigger)}${!isFirst && `-${owner}`}" aria-label="${action} ${name}">${action}</button>
    </form>
  </li>`;
}

function firesOn({ url, methods = [], description, paused }: TriggerSummary): Content {
  if (!url) return description;
  const opens = methods.includes("GET") && !paused && !url.includes("{");
  return html`<b>${methods.join(", ")}</b> ${opens ? html`<a href="${url}" rel="noreferrer">${url}</a>` : url}`;
}
