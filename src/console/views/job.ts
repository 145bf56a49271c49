import type { JobSummary } from "../../cluster/deployed/jobs";
import { runProblemOf } from "../../cluster/deployed/status";
import { html, type Html } from "../html";
import { layout, type PageLocation } from "./layout";
import { badge, empty, problemCard, textBlock, timeAgo, type Tone } from "./parts";

const TONES: Partial<Record<JobSummary["outcome"], Tone>> = { succeeded: "good", running: "busy", failed: "bad" };

function runLine({ outcome, finishedAt }: JobSummary): Html {
  return html`<span class="kind">job</span
    >${badge(TONES[outcome] ?? "quiet", outcome)}${finishedAt && timeAgo(finishedAt)}`;
}

/** A result may be a secret, so it is on a page of its own. */
export function lastRun({ root }: PageLocation, job: JobSummary): Html {
  const word = { succeeded: "Show result", failed: "Show failure" }[job.outcome as string];
  return html`<p class="run">
    ${runLine(job)}
    ${word && html`<a href="${root}/jobs/${encodeURIComponent(job.name)}" aria-label="${word} of ${job.name}">${word}</a>`}
  </p>`;
}

export function jobPage(location: PageLocation, job: JobSummary): Html {
  const { name, result, error, thrown } = job;
  const problem = runProblemOf(job);
  const card = (label: string, text: string): Html =>
    html`<div class="card file">
      <header><h2>${label}</h2></header>
      ${text ? textBlock(label, text) : empty("The response was empty.")}
    </div>`;
  return layout(location, `${name} · Last run`, [
    html`<a class="back" href="${location.root}/">← Functions</a>
      <h1>${name}</h1>
      <p class="run">${runLine(job)}</p>`,
    problem ? [problemCard(problem), thrown && error && card("Response", error)] : card("Result", result ?? ""),
  ]);
}
