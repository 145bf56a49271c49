import { stripVTControlCharacters } from "node:util";
import type { Build } from "../../cluster/builds";
import { html, type Html } from "../html";
import { buildBadge, empty, notice, textBlock } from "./parts";

export function buildPanel(build: Build | undefined): Html {
  if (!build) return empty("A container function has no build.");
  const noLog = build.state === "none" ? "This package needs no build." : "Fission stores the log when the build ends.";
  return html`${!build.serving && notice("busy", "This is a newer package. The function still runs the previous code.")}
    <div class="card file">
      <header>
        <h2>${build.package}</h2>
        ${buildBadge(build.state)}
      </header>
      ${build.log ? textBlock("Build log", stripVTControlCharacters(build.log)) : empty(noLog)}
    </div>`;
}
