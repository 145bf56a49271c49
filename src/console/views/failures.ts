import { reasonOf, requestOf } from "../../cluster/background/text";
import type { DeadLetter } from "../../fission/events/background";
import { html, type Html } from "../html";
import { layout, type PageLocation } from "./layout";
import { badge, confirming, listPage, textBlock, timeAgo } from "./parts";

const hrefOf = ({ root }: PageLocation, id: string): string => `${root}/failure?id=${encodeURIComponent(id)}`;

export function failuresPage(location: PageLocation, letters: readonly DeadLetter[]): Html {
  const rows = letters.map((letter) => [
    html`<a href="${hrefOf(location, letter.id)}">${letter.id}</a>`,
    ...[letter.function, reasonOf(letter), letter.attempts, timeAgo(letter.diedAt)],
  ]);
  const headings = ["Call", "Function", "Why", "Attempts", "Failed"];
  return layout(
    location,
    "Failures",
    listPage(location.root, "Failures", headings, rows, "No background call has failed."),
  );
}

export function failurePage(location: PageLocation, letter: Required<DeadLetter>): Html {
  const { id, function: name, diedAt } = letter;
  return layout(
    location,
    `${name} · Failure`,
    html`<a class="back" href="${location.root}/failures">← Failures</a>
      <h1>${name}</h1>
      <p class="run"><span class="muted">${id}</span>${badge("bad", reasonOf(letter))}${timeAgo(diedAt)}</p>
      <form method="post" action="${hrefOf(location, id)}">
        ${confirming("Send again", `Send ${id} again`, html`<button>Call ${name} with it</button>`)}
      </form>
      <div class="card file step">
        <header><h2>Request</h2></header>
        ${textBlock("Request", requestOf(letter))}
      </div>`,
  );
}
