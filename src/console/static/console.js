// What the pages cannot do without a script. Each part acts only where its elements are.
/* global document, addEventListener, innerHeight, location */
"use strict";

/** A button that has just appeared is still settling (see console.css), and a page sends one form. */
function actOnce() {
  let isSent = false;
  addEventListener("pageshow", () => (isSent = false));
  addEventListener("submit", (event) => {
    if (event.target.method !== "post") return;
    // The animation starts only once the browser has found the target, at the end of the page.
    const isArriving = location.hash && document.readyState !== "complete";
    const isSettling =
      isArriving || document.getAnimations().some(({ effect }) => effect.target.contains(event.submitter));
    if (isSent || isSettling) return event.preventDefault();
    isSent = true;
    event.submitter?.setAttribute("aria-busy", "true");
    // The user may stop the page, and is then still here.
    setTimeout(() => (isSent = false), 5000);
  });
  addEventListener(
    "keydown",
    (event) =>
      event.repeat && event.key === "Enter" && event.target.matches("button, summary") && event.preventDefault(),
  );
}

/** What is typed into the Test form lasts as long as the browser's tab. */
function keepDraft(form) {
  const key = `draft ${location.pathname}`;
  for (const [name, value] of Object.entries(JSON.parse(sessionStorage.getItem(key)) ?? {}))
    form.elements[name].value = value;
  form.addEventListener("input", () => {
    const fields = [...new FormData(form)].filter(([name]) => form.elements[name].type !== "hidden");
    sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(fields)));
  });
}

const LOG = { lines: 5000, pauseMs: 1000, leastHeight: 200 };

function rowOf({ time, pod, requestId, text }) {
  const row = document.querySelector("#log-line").content.firstElementChild.cloneNode(true);
  const [clock, request, words] = row.children;
  row.dataset.time = time;
  Object.assign(clock, { dateTime: time, title: `${time} in ${pod}`, textContent: time.slice(11, 23) });
  Object.assign(request, { title: requestId ?? "", textContent: requestId?.slice(0, 8) ?? "" });
  words.textContent = text;
  return row;
}

/** One pod's lines can arrive after another's later ones. */
function showLines(log, lines) {
  const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 20;
  for (const line of lines) {
    let earlier = log.lastElementChild;
    while (earlier && earlier.dataset.time > line.time) earlier = earlier.previousElementSibling;
    log.insertBefore(rowOf(line), earlier ? earlier.nextSibling : log.firstChild);
  }
  while (log.childElementCount > LOG.lines) log.firstElementChild.remove();
  if (wasAtEnd) log.scrollTop = log.scrollHeight;
}

/** So that its end, where new lines come, is on the screen. */
function fitToScreen(log) {
  const room = innerHeight - log.getBoundingClientRect().top - 16;
  log.style.height = `${Math.min(Math.max(room, LOG.leastHeight), innerHeight * 0.8)}px`;
  if (room < LOG.leastHeight && !location.hash) log.scrollIntoView({ block: "end" });
}

/** In short requests, since a browser keeps only six connections to a server. */
async function followLog(log) {
  const status = document.querySelector("#log-status");
  fitToScreen(log);
  for (let cursor; ; await new Promise((resolve) => setTimeout(resolve, LOG.pauseMs))) {
    if (document.hidden && cursor) continue;
    try {
      const response = await fetch(log.dataset.source, {
        method: "POST",
        body: new URLSearchParams(cursor ? { cursor: JSON.stringify(cursor) } : {}),
      });
      if (!response.ok) throw new Error(await response.text());
      const news = await response.json();
      showLines(log, news.lines);
      cursor = news.cursor;
      status.textContent = "Follows live";
    } catch (error) {
      const reason = error instanceof TypeError ? "The console does not answer." : error.message;
      status.textContent = `Not following, and trying again. ${reason}`;
    }
  }
}

actOnce();
addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("form#test").forEach(keepDraft);
  document.querySelectorAll(".tail").forEach(followLog);
  const tab = document.querySelector('.tabs [aria-current="page"]');
  if (tab) tab.parentElement.scrollLeft = tab.offsetLeft - tab.parentElement.clientWidth / 2;
});
