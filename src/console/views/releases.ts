import { codeIdOf, linesOf, type ReleaseRecord, shortCommit } from "../../cluster/deployed/releases";
import { type Content, html, type Html } from "../html";
import { functionHref, type PageLocation } from "./layout";
import { badge, confirming, empty, timeAgo } from "./parts";

function action(location: PageLocation, name: string, release: ReleaseRecord, latest: ReleaseRecord): Content {
  if (release === latest) return badge("good", "current");
  if (codeIdOf(release) === codeIdOf(latest)) return html`<small>same code</small>`;
  const { number } = release;
  const words = latest.rollback?.from === number ? "Ship again" : "Roll back";
  const back = encodeURIComponent(location.here);
  return html`<form method="post" action="${functionHref(location, name)}/rollback?to=${number}&back=${back}">
    ${confirming(words, `${words} to release ${number}`, html`<button>Serve the code of release ${number}</button>`)}
  </form>`;
}

/** `releases` are newest first. */
export function releasesPanel(location: PageLocation, name: string, releases: readonly ReleaseRecord[]): Html {
  if (releases.length === 0) return empty("No release yet. A deploy records one when it changes the function.");
  const items = releases.map((release) => {
    const { number, time, deployer, commit } = release;
    return html`<li>
      <b>Release ${number}</b>
      <div>
        <ul>
          ${linesOf(release).map((line) => html`<li>${line}</li>`)}
        </ul>
        <small
          >${timeAgo(time)} ·
          ${deployer}${commit && html` · <code title="${commit}">${shortCommit(commit)}</code>`}</small
        >
      </div>
      ${action(location, name, release, releases[0]!)}
    </li>`;
  });
  return html`<ul class="card releases" aria-label="Releases">
      ${items}
    </ul>
    <p class="muted">
      A rollback checks the earlier code and then moves to it, with today's variables and secrets. It runs no Job.
    </p>`;
}
