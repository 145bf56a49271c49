import { shownUrl, triggerStateOf, type TriggerSummary } from "../../cluster/deployed/triggers";
import { KINDS } from "../../fission/kinds";
import { type Content, html, type Html } from "../html";
import type { PageLocation } from "./layout";
import { badge } from "./parts";
import { TEST_FORM } from "./test";

export const PAUSE_NOTE = html`<p class="muted pause-note">
  A pause lasts until Resume, or until the next full deploy of the trigger's stack.
</p>`;

export interface TriggerListOptions {
  /** The function whose triggers these are. Absent if it does not exist. */
  readonly owner?: string;
  /** Each button then sends the Test form along, so that what is typed there stays. */
  readonly keepsTestForm?: boolean;
}

export function switchId({ kind, name }: Pick<TriggerSummary, "kind" | "name">): string {
  return `${KINDS[kind].word}-${name}`;
}

/** Triggers, each with its buttons. */
export function triggerList(
  location: PageLocation,
  triggers: TriggerSummary[],
  options: TriggerListOptions = {},
): Html {
  return html`<ul class="triggers">
    ${triggers.map((trigger) => triggerItem(location, trigger, options))}
  </ul>`;
}

function triggerItem(location: PageLocation, trigger: TriggerSummary, options: TriggerListOptions): Html {
  const { kind, name, paused, droppedFrom, problem, weights } = trigger;
  const weight = weights?.[options.owner ?? ""];
  const state = triggerStateOf(trigger);
  const remarks = [
    name,
    weight !== undefined && `weight ${weight}`,
    problem,
    droppedFrom && `the stack ${droppedFrom} no longer has it`,
  ];
  return html`<li class="${paused ? "paused" : "active"}">
    <span class="kind">${KINDS[kind].word}</span>
    <div class="what">
      <code>${firesOn(trigger)}</code>
      <small>${remarks.filter(Boolean).join(" · ")}</small>
    </div>
    ${state && badge(paused ? "busy" : "bad", state)}
    <form method="post">${buttons(location, trigger, options)}</form>
  </li>`;
}

function buttons(
  location: PageLocation,
  trigger: TriggerSummary,
  { owner, keepsTestForm }: TriggerListOptions,
): Content {
  const { kind, name, paused, droppedFrom } = trigger;
  const query = new URLSearchParams({ kind: KINDS[kind].word, name, back: location.here }).toString();
  const button = (action: string, text: string, id?: string): Html =>
    html`<button
      ${id && html`id="${id}"`}
      ${keepsTestForm && html`form="${TEST_FORM}"`}
      formaction="${location.root}/${action}?${query}"
      aria-label="${text} ${name}"
    >
      ${text}
    </button>`;
  // A route that is shared by weight appears once for each function, and an id may appear only once.
  const isFirst = !owner || trigger.functions[0] === owner || location.here.startsWith("/functions/");
  const id = isFirst ? switchId(trigger) : undefined;
  if (!paused) return button("pause", "Pause", id);
  return [
    html`<details class="discard">
      <summary aria-label="Discard ${name}">Discard</summary>
      ${button("discard", "Delete for good")}
    </details>`,
    owner && !droppedFrom && button("resume", "Resume", id),
  ];
}

function firesOn(trigger: TriggerSummary): Content {
  const { url, methods = [], description, paused } = trigger;
  if (!url) return description;
  const opens = methods.includes("GET") && !paused && !url.includes("{");
  const text = shownUrl(trigger);
  return html`<b>${methods.join(", ")}</b> ${opens ? html`<a href="${url}" rel="noreferrer">${text}</a>` : text}`;
}
