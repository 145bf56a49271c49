/** Small pieces that several pages use. */
import type { BuildState } from "../../cluster/builds";
import { BUILD_WORDS } from "../../cluster/inventory-text";
import type { JobSummary } from "../../cluster/jobs";
import { html, type Content, type Html } from "../html";

export type Tone = "good" | "busy" | "bad" | "quiet";

const BUILD_TONES: Record<BuildState, Tone> = {
  none: "good",
  succeeded: "good",
  pending: "busy",
  running: "busy",
  failed: "bad",
  missing: "bad",
};

const JOB_TONES: Partial<Record<JobSummary["outcome"], Tone>> = { succeeded: "good", running: "busy", failed: "bad" };

export function badge(tone: Tone, text: Content): Html {
  return html`<span class="badge ${tone}">${text}</span>`;
}

export function buildBadge(state: BuildState): Html {
  return badge(BUILD_TONES[state], BUILD_WORDS[state]);
}

export function statusBadge(status: number, text = ""): Html {
  return badge(status >= 500 ? "bad" : status >= 400 ? "busy" : "good", `${status} ${text}`.trim());
}

/** A Job's result and error are values of a Secret, so they are never shown. */
export function lastRun({ outcome, finishedAt }: JobSummary): Html {
  return html`<p class="run">
    <span class="kind">job</span>${badge(JOB_TONES[outcome] ?? "quiet", outcome)}${finishedAt && timeAgo(finishedAt)}
  </p>`;
}

export function notice(tone: Tone, text: string): Html {
  return html`<p class="notice ${tone}" role="${tone === "bad" ? "alert" : "status"}">${text}</p>`;
}

export function empty(text: Content): Html {
  return html`<p class="empty">${text}</p>`;
}

/** Preformatted text that the keyboard can scroll. */
export function textBlock(label: string, text: Content): Html {
  return html`<pre class="text" tabindex="0" role="region" aria-label="${label}"><code>${text}</code></pre>`;
}

export function timeAgo(isoTime: string): Html {
  const seconds = Math.max(0, (Date.now() - Date.parse(isoTime)) / 1000);
  const units = [
    ["d", 86_400],
    ["h", 3_600],
    ["min", 60],
  ] as const;
  const [unit, length] = units.find(([, size]) => seconds >= size) ?? ["s", 1];
  const text = Number.isNaN(seconds) ? isoTime : `${Math.floor(seconds / length)} ${unit} ago`;
  return html`<time datetime="${isoTime}" title="${isoTime}">${text}</time>`;
}

export function formatDuration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}
