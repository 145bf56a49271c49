import { shownUrl, triggerStateOf, type TriggerSummary } from "../../cluster/deployed/triggers";
import { KINDS } from "../../fission/kinds";
import { type Content, html, type Html } from "../html";
import { functionHref, type PageLocation } from "./layout";
import { badge, confirming } from "./parts";

export const PAUSE_NOTE = html`<p class="muted pause-note">
  A pause lasts until Resume, or until the next full deploy of the trigger's stack.
</p>`;

export function switchId({ kind, name }: Pick<TriggerSummary, "kind" | "name">): string {
  return `${KINDS[kind].word}-${name}`;
}

/** Triggers, each with its buttons. `owner` is their function, if that exists. */
export function triggerList(location: PageLocation, triggers: TriggerSummary[], owner?: string): Html {
  return html`<ul class="triggers">
    ${triggers.map((trigger) => triggerItem(location, trigger, owner))}
  </ul>`;
}

function triggerItem(location: PageLocation, trigger: TriggerSummary, owner?: string): Html {
  const { kind, name, paused, droppedFrom, problem, weights, rolloutPercent, caller, protection } = trigger;
  const weight = weights?.[owner ?? ""];
  const state = triggerStateOf(trigger);
  const remarks = [
    name,
    protection,
    weight !== undefined && `weight ${weight}`,
    rolloutPercent && `${rolloutPercent}% of its calls go to new code`,
    paused && caller && `the calls of ${caller} get 404`,
    problem,
    droppedFrom && `the stack ${droppedFrom} no longer has it`,
  ];
  return html`<li class="${paused ? "paused" : "active"}">
    <span class="kind">${KINDS[kind].word}</span>
    <div class="what">
      <code>${firesOn(location, trigger)}</code>
      <small>${remarks.filter(Boolean).join(" · ")}</small>
    </div>
    ${state && badge(paused ? "busy" : "bad", state)}
    <form method="post">${buttons(location, trigger, owner)}</form>
  </li>`;
}

function buttons(location: PageLocation, trigger: TriggerSummary, owner?: string): Content {
  const { kind, name, paused, droppedFrom, caller } = trigger;
  const query = new URLSearchParams({ kind: KINDS[kind].word, name, back: location.here }).toString();
  const button = (action: string, text: string, id?: string): Html =>
    html`<button
      ${id && html`id="${id}"`}
      formaction="${location.root}/${action}?${query}"
      aria-label="${text} ${name}"
    >
      ${text}
    </button>`;
  // A route that is shared by weight appears once for each function, and an id may appear only once.
  const isFirst = !owner || trigger.functions[0] === owner || location.here.startsWith("/functions/");
  const id = isFirst ? switchId(trigger) : undefined;
  const warning = html`<small>The calls that ${caller} makes here will get 404.</small>`;
  if (!paused)
    return caller
      ? confirming("Pause", `Pause ${name}`, [warning, button("pause", "Pause anyway")])
      : button("pause", "Pause", id);
  return [
    confirming("Discard", `Discard ${name}`, button("discard", "Delete for good")),
    owner && !droppedFrom && button("resume", "Resume", id),
  ];
}

function firesOn(location: PageLocation, trigger: TriggerSummary): Content {
  const { url, methods = [], description, paused, caller } = trigger;
  if (caller) return html`calls from <a href="${functionHref(location, caller)}">${caller}</a>`;
  if (!url) return description;
  const opens = methods.includes("GET") && !paused && !url.includes("{");
  const text = shownUrl(trigger);
  return html`<b>${methods.join(", ")}</b> ${opens ? html`<a href="${url}" rel="noreferrer">${text}</a>` : text}`;
}
