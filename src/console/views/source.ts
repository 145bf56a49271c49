import path from "node:path";
import hljs from "highlight.js/lib/common";
import { formatSize } from "../../base/bytes";
import type { FunctionSummary } from "../../cluster/deployed/overview";
import type { Source, SourceFile } from "../../cluster/deployed/source";
import { bundleOf } from "../bundles";
import { type Content, html, Html } from "../html";
import { functionHref, type PageLocation } from "./layout";
import { empty, notice, textBlock } from "./parts";

/** Highlighting blocks the server, and a browser is slow to lay out more text than this. */
const HIGHLIGHT_LIMIT_BYTES = 128 * 1024;
const DISPLAY_LIMIT_BYTES = 1024 * 1024;

export function isPictureName(name: string): boolean {
  return /\.(png|jpe?g|gif|webp|avif|ico|bmp|svg)$/i.test(name);
}

export function sourcePanel(location: PageLocation, fn: FunctionSummary, source: Source, chosenPath: string): Html {
  if (source.files.length === 0) return empty(source.notice ?? "The package has no files.");
  const main = mainFile(source.files, fn.entrypoint)!;
  const { originals = [], explanation } = bundleOf(source, main) ?? {};
  const files = [...originals, ...source.files];
  // esbuild lists the entry last.
  const shown = chosenPath ? files.find((file) => file.path === chosenPath) : (originals.at(-1) ?? main);
  const download =
    shown && source.files.includes(shown)
      ? `${functionHref(location, fn.name)}/file?path=${encodeURIComponent(shown.path)}`
      : undefined;
  // The fragment keeps the list in view, and the focus on it.
  const links = files.map(
    (file, index) =>
      html`<li>
        <a
          id="file-${index}"
          href="${functionHref(location, fn.name)}?file=${encodeURIComponent(file.path)}#file-${index}"
          aria-current="${file === shown ? "page" : "false"}"
          ><span>${file.path}</span>${file.binary && html`<small>binary</small>`}</a
        >
      </li>`,
  );
  return html`${source.notice && notice("busy", source.notice)}${explanation && notice("quiet", explanation)}
    <div class="card source">
      <nav aria-label="Files">
        <ul>
          ${links}
        </ul>
      </nav>
      <div class="file">
        ${shown ? fileView(shown, fn.runtime, download) : empty(`The package has no file "${chosenPath}".`)}
      </div>
    </div>`;
}

/** The file that the entrypoint names, as `main.py` for `main.handler`, or the first text file. */
function mainFile(files: SourceFile[], entrypoint = "main"): SourceFile | undefined {
  const module = entrypoint.replace(/\.[^.]*$/, "").replaceAll(".", "/");
  const texts = files.filter((file) => !file.binary);
  return texts.find((file) => file.path.replace(/\.[^./]*$/, "") === module) ?? texts[0] ?? files[0];
}

function fileView(file: SourceFile, runtime: string, download?: string): Html {
  const header = html`<header>
    <h2>${file.path}</h2>
    <span>${formatSize(file.bytes.length)}${download && html` · <a href="${download}" download>Download</a>`}</span>
  </header>`;
  const isPicture = download && isPictureName(file.path);
  const picture = isPicture && html`<img class="picture" src="${download}" alt="${file.path}" />`;
  if (file.binary) return html`${header}${picture || empty("A binary file. Download it to open it.")}`;
  if (file.bytes.length > DISPLAY_LIMIT_BYTES) {
    return html`${header}${empty(`Over ${formatSize(DISPLAY_LIMIT_BYTES)}. Download it to read it.`)}`;
  }
  const text = file.bytes.toString().replace(/\r?\n$/, "");
  const numbers = text.split("\n").map((_, index) => index + 1);
  return html`${header}${picture}
    <div class="listing">
      <pre class="numbers" aria-hidden="true">${numbers.join("\n")}</pre>
      ${textBlock("File contents", highlight(text, languageOf(file, runtime)))}
    </div>`;
}

function languageOf(file: SourceFile, runtime: string): string {
  const extension = path.posix.extname(file.path).slice(1);
  if (extension) return extension;
  if (/^#!.*sh\b/.test(file.bytes.toString("utf8", 0, 80))) return "sh";
  return runtime === "node" ? "js" : runtime.split("-")[0]!;
}

function highlight(text: string, language: string): Content {
  if (text.length > HIGHLIGHT_LIMIT_BYTES || !hljs.getLanguage(language)) return text;
  // highlight.js escapes the text that it wraps.
  return new Html(hljs.highlight(text, { language, ignoreIllegals: true }).value);
}
