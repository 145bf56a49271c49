import { stripVTControlCharacters } from "node:util";
import type { Build } from "../../cluster/deployed/builds";
import { BUILD_WORDS } from "../../cluster/deployed/status";
import { html, type Html } from "../html";
import { layout, type PageLocation } from "./layout";
import { empty, notice, stateBadge, textBlock } from "./parts";

function logCard(build: Build): Html {
  const noLog = build.state === "none" ? "This package needs no build." : "Fission stores the log when the build ends.";
  return html`<div class="card file">
    <header>
      <h2>${build.package}</h2>
      ${stateBadge(BUILD_WORDS[build.state])}
    </header>
    ${build.log ? textBlock("Build log", stripVTControlCharacters(build.log)) : empty(noLog)}
  </div>`;
}

export function buildPanel(build: Build | undefined): Html {
  if (!build) return empty("A container function has no build.");
  const note = "This is newer code. The function still runs the previous code, which Source shows.";
  return html`${!build.serving && notice("busy", note)}${logCard(build)}`;
}

export function firstBuildPage(location: PageLocation, name: string, build: Build): Html {
  return layout(location, `${name} · Build log`, [
    html`<a class="back" href="${location.root}/">← Functions</a>
      <h1>${name}</h1>`,
    notice("busy", "No function runs this code. A deploy creates the function once its code has built."),
    logCard(build),
  ]);
}
