import { html, type Content, type Html } from "../html";
import { notice, textBlock } from "./parts";

/** Where a page is. */
export interface PageLocation {
  /** The path of the console, which is its token. */
  readonly root: string;
  /** This page's path and query below `root`. */
  readonly here: string;
  readonly context: string;
  readonly namespace: string;
}

export function functionHref({ root }: PageLocation, name: string): string {
  return `${root}/functions/${encodeURIComponent(name)}`;
}

export function layout({ root, context, namespace }: PageLocation, title: string, content: Content): Html {
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${title} · ${namespace} · cdktf-fission</title>
        <link rel="stylesheet" href="${root}/static/console.css" />
        <script src="${root}/static/console.js"></script>
        <link rel="icon" href="${root}/static/icon.svg" />
      </head>
      <body>
        <a class="skip" href="#content">Skip to content</a>
        <header class="bar">
          <a class="brand" href="${root}/"
            ><img src="${root}/static/icon.svg" alt="" width="24" height="24" />cdktf-fission</a
          >
          <dl class="target">
            <div>
              <dt>context</dt>
              <dd>${context}</dd>
            </div>
            <div>
              <dt>namespace</dt>
              <dd>${namespace}</dd>
            </div>
          </dl>
        </header>
        <main id="content" tabindex="-1">${content}</main>
      </body>
    </html>`;
}

export function errorPage(location: PageLocation, message: string, back: string): Html {
  const [headline = "", ...rest] = message.split("\n");
  return layout(
    location,
    "Error",
    html`<h1>That did not work</h1>
      ${notice("bad", headline)}
      ${rest.length > 0 && html`<div class="card">${textBlock("Cause", rest.join("\n").trim())}</div>`}
      <p><a href="${location.root}${back}">${back === "/" ? "Back to the functions" : "Go back"}</a></p>`,
  );
}
